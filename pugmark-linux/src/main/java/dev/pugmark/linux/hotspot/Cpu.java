package dev.pugmark.linux.hotspot;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** How HotSpot's generated code uses one kind of processor. Registers have the architecture's numbers. */
abstract class Cpu {
    /** The registers that hold what an interpreted frame has not stored yet, or has already popped. */
    record Exit(int from, int to, int returnAddress, int senderStackPointer) {}

    final Architecture arch;
    final int method;
    final int bytecode;
    final int senderStackPointer;
    /** Where the return address is kept while a frame is being built around it. */
    final int returnAddress;

    final long addressMask;

    Cpu(Architecture arch, String method, String bytecode, String senderStackPointer, String returnAddress) {
        this.arch = arch;
        this.method = arch.registerNamed(method);
        this.bytecode = arch.registerNamed(bytecode);
        this.senderStackPointer = arch.registerNamed(senderStackPointer);
        this.returnAddress = arch.registerNamed(returnAddress);
        addressMask = -1L >>> (Long.SIZE - arch.addressWidths().getFirst());
    }

    static Cpu of(Architecture arch, int majorVersion) {
        if (arch == Architectures.X86_64) {
            return new X86(arch);
        } else if (arch == Architectures.ARM64) {
            return new Arm64(arch, majorVersion);
        }
        throw new VmTables.UnknownLayout("its frames on " + arch);
    }

    /** Whether these eight bytes end with a call. */
    abstract boolean endsWithCall(long bytes);

    /** In a method's entry: the offset from which the frame pointer is the new frame's; {@code to} if it never is. */
    abstract int frameLinkedAt(ByteBuffer code, int from, int to);

    /** How many bytes later the sender's stack pointer is in that frame. */
    abstract int senderStoredAfter();

    /** The stretches of the interpreter that run after a frame has been popped. */
    abstract List<Exit> exits(ByteBuffer code);

    private static final class X86 extends Cpu {
        private static final String[] REGISTERS =
                "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15".split(" ", -1);
        private static final int LONGEST_EXIT = 64;

        X86(Architecture arch) {
            super(arch, "rbx", "r13", "r13", "rax");
        }

        @Override
        boolean endsWithCall(long bytes) {
            // call rel32; call reg; call [reg + disp8]; call [reg + disp32] or [rip + disp32]
            return (bytes >>> 24 & 0xff) == 0xe8
                    || (bytes >>> 48 & 0xf8ff) == 0xd0ff
                    || (bytes >>> 40 & 0xf8ff) == 0x50ff
                    || (bytes >>> 16 & 0x38ff) == 0x10ff;
        }

        @Override
        int frameLinkedAt(ByteBuffer code, int from, int to) {
            for (int at = from; at + 4 <= to; at++) {
                // push rbp; mov rbp, rsp, in either encoding
                if (code.getInt(at) == 0xec8b4855 || code.getInt(at) == 0xe5894855) {
                    return at + 4;
                }
            }
            return to;
        }

        @Override
        int senderStoredAfter() {
            return 2;
        }

        @Override
        List<Exit> exits(ByteBuffer code) {
            List<Exit> exits = new ArrayList<>();
            for (int at = 0; at + LONGEST_EXIT < code.limit(); at++) {
                if (code.get(at) != (byte) 0xc9) {
                    continue;
                }
                // leave; pop A; mov rsp, B
                boolean isHigh = code.get(at + 1) == 0x41;
                int pop = at + (isHigh ? 2 : 1);
                int move = code.getInt(pop + 1);
                if ((code.get(pop) & 0xf8) == 0x58 && (move & 0xf8fffe) == 0xe08b48) {
                    int address = register((code.get(pop) & 7) + (isHigh ? 8 : 0));
                    int sender = register((move >> 16 & 7) + 8 * (move & 1));
                    exits.add(new Exit(at + 1, pop + 1, Architecture.NO_REGISTER, sender));
                    exits.add(new Exit(pop + 1, afterJump(code, pop + 4), address, sender));
                }
            }
            return exits;
        }

        private int register(int encoding) {
            return arch.registerNamed(REGISTERS[encoding]);
        }

        /** Just past the start of the next jump through a register, or of a return. */
        private static int afterJump(ByteBuffer code, int from) {
            for (int at = from; at < from + LONGEST_EXIT - 8; at++) {
                int pair = code.getChar(at);
                if ((pair & 0xf8ff) == 0xe0ff || (pair & 0xf8ff) == 0xa0ff || (pair & 0xfff8) == 0xc350) {
                    return at + 2;
                }
            }
            return from;
        }
    }

    private static final class Arm64 extends Cpu {
        private static final int FIRST_WITH_SENDER_IN_X19 = 20;
        private static final int POP_FRAME_RECORD = 0xa8c17bfd;
        private static final int LONGEST_EXIT = 16 * 4;

        Arm64(Architecture arch, int majorVersion) {
            super(arch, "x12", "x22", majorVersion >= FIRST_WITH_SENDER_IN_X19 ? "x19" : "x13", "x30");
        }

        @Override
        boolean endsWithCall(long bytes) {
            int last = (int) (bytes >>> 32);
            return last >>> 26 == 0x25 || (last & 0xfffffc1f) == 0xd63f0000; // bl, blr
        }

        @Override
        int frameLinkedAt(ByteBuffer code, int from, int to) {
            for (int at = from; at + 4 <= to; at += 4) {
                if ((code.getInt(at) & 0xffc003ff) == 0x910003fd) { // add x29, sp, #n
                    return at + 4;
                }
            }
            return to;
        }

        @Override
        int senderStoredAfter() {
            return 6 * 4;
        }

        @Override
        List<Exit> exits(ByteBuffer code) {
            List<Exit> exits = new ArrayList<>();
            for (int at = 0; at + LONGEST_EXIT < code.limit(); at += 4) {
                int sender = Architecture.NO_REGISTER;
                for (int next = at + 4; code.getInt(at) == POP_FRAME_RECORD && next < at + LONGEST_EXIT; next += 4) {
                    int word = code.getInt(next);
                    // and sp, xN, #-16; mov sp, xN
                    if ((word & 0xfffffc1f) == 0x927cec1f || (word & 0xfffffc1f) == 0x9100001f) {
                        sender = word >> 5 & 31;
                    } else if ((word & 0xff9ffc1f) == 0xd61f0000) { // br, blr, ret
                        if (sender != Architecture.NO_REGISTER) {
                            exits.add(new Exit(at + 4, next + 4, returnAddress, sender));
                        }
                        break;
                    }
                }
            }
            return exits;
        }
    }
}
