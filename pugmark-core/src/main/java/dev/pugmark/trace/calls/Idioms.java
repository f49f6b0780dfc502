package dev.pugmark.trace.calls;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.ArmBlocks;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.X86Blocks;

/** The few instruction sequences that matter to calls, although no kind of branch tells them. */
final class Idioms {
    /** The most that the call of a retpoline skips. */
    private static final int TRAP_SIZE = 64;

    private static final int ENDBR = 0xfa1e0ff3;
    private static final int A64_LOOP = 0x14000000;

    private Idioms() {}

    /** A call whose return address holds a trap. It is there only for the processor's prediction of returns. */
    static boolean isTrapCall(Block block) {
        if (block.kind != BranchKind.CALL || block.target <= block.end || block.target - block.end > TRAP_SIZE) {
            return false;
        }
        int trap = word(block, block.end);
        if (!isX86(block)) {
            return block.reader == ArmBlocks.A64 && trap == A64_LOOP && block.target == block.end + 4;
        }
        boolean spins = (trap & 0xffff) == 0x90f3 || (trap & 0xffffff) == 0xe8ae0f;
        // A compiler also puts int3 after the call of a function that never returns.
        return spins || ((trap & 0xff) == 0xcc && (block.target == block.end + 1 || replacesReturnAddress(block)));
    }

    /** Of a trap call: whether the return that follows is really an indirect jump. */
    static boolean replacesReturnAddress(Block block) {
        if (!isX86(block)) {
            return true;
        }
        int store = word(block, block.target);
        store = (store & 0xf8) == 0x48 ? store >>> 8 : store;
        return (store & 0xffc7ff) == 0x240489; // mov %reg, (%rsp)
    }

    /** For code without a name: whether it is no more than a jump through a register or a table, or a PLT's way to the loader. */
    static boolean isStub(Block block) {
        if (!isX86(block)) {
            // br x16 or x17, the registers that are set aside for the linker
            return block.reader == ArmBlocks.A64 && block.count <= 6 && (word(block, block.last) & ~0x20) == 0xd61f0200;
        }
        int skipped = (word(block, block.start) | 1 << 24) == (ENDBR | 1 << 24) && block.count > 1 ? 1 : 0;
        int first = word(block, block.address(skipped));
        boolean pushes = (first & 0xff) == 0x68 || (first & 0xffff) == 0x35ff;
        return block.count - skipped == 1
                ? block.kind == BranchKind.INDIRECT_JUMP
                : block.count - skipped == 2
                        && pushes
                        && (block.kind == BranchKind.JUMP || block.kind == BranchKind.INDIRECT_JUMP);
    }

    /**
     * Whether it loads the stack pointer, as longjmp and a switch of coroutines do. A function that only gives back its own
     * stack has kept the pointer in its frame or in a register that survives calls.
     */
    static boolean loadsStackPointer(Block block) {
        long address = block.start;
        for (int i = 0; i < block.count; address += block.length(i++)) {
            if (isStackLoad(block, word(block, address))) {
                return true;
            }
        }
        return false;
    }

    /** Whether the last that it does to the stack pointer is to take it from the frame pointer, as after alloca. */
    static boolean leavesOwnFrame(Block block) {
        boolean leaves = false;
        long address = block.start;
        for (int i = 0; i < block.count; address += block.length(i++)) {
            int word = word(block, address);
            leaves = isFromFramePointer(block, word) || (leaves && !isStackLoad(block, word));
        }
        return leaves;
    }

    private static boolean isFromFramePointer(Block block, int word) {
        if (block.reader == ArmBlocks.A64) {
            return (word & 0xbfc003ff) == 0x910003bf; // add or sub sp, x29, #N
        }
        int rest = block.reader.bits() == 64 && (word & 0xff) == 0x48 ? word >>> 8 : word;
        // leave; mov %rbp, %rsp; lea N(%rbp), %rsp
        return isX86(block) && ((word & 0xff) == 0xc9 || (rest & 0xffff) == 0xec89 || (rest & 0xffff) == 0x658d);
    }

    private static boolean isStackLoad(Block block, int word) {
        return block.reader == ArmBlocks.A64
                ? (word & 0xfffffc1f) == 0x9100001f && (word >> 5 & 31) < 19
                : isX86(block) && loadsRsp(word, block.reader.bits() == 64);
    }

    private static boolean loadsRsp(int word, boolean isWide) {
        int rex = isWide ? word & 0xff : 0x48;
        int rest = isWide ? word >>> 8 : word;
        int opcode = rest & 0xff;
        int mode = rest >> 14 & 3;
        int register = (rest >> 11 & 7) | (rex & 4) << 1;
        int other = (rest >> 8 & 7) | (rex & 1) << 3;
        if ((rex & 0xf8) != 0x48 || (opcode != 0x89 && opcode != 0x8b && opcode != 0x87)) {
            return false;
        } else if (mode != 3) {
            return opcode != 0x89 && register == 4 && (other != 5 || mode == 0);
        }
        int source = register == 4 ? other : register;
        boolean isWritten = opcode == 0x87 ? register == 4 || other == 4 : (opcode == 0x8b ? register : other) == 4;
        return isWritten && (source < 3 || (source > 5 && source < 12));
    }

    /** False if it ends in no system call, or shows the number of one that makes no process. */
    static boolean mayFork(Block block) {
        if (block.effect != Block.Effect.SYSTEM_CALL) {
            return false;
        }
        for (int i = block.count - 2; i >= 0; i--) {
            long address = block.address(i);
            int word = word(block, address);
            if (block.reader == ArmBlocks.A64 && (word & 0x7fe0001f) == 0x52800008) {
                int number = word >> 5 & 0xffff;
                return number == 220 || number == 435;
            } else if (block.reader == X86Blocks.BITS_64 && (word & 0xff) == 0xb8) {
                int number = word(block, address + 1);
                return (number >= 56 && number <= 58) || number == 435;
            } else if (block.reader == X86Blocks.BITS_64 && (word & 0xffff) == 0xc031) {
                return false;
            }
        }
        return true;
    }

    private static boolean isX86(Block block) {
        return block.reader instanceof X86Blocks;
    }

    /** The four bytes at an address, the first lowest; zeros past the end of the code. */
    private static int word(Block block, long address) {
        Bytes bytes = block.code.bytes();
        long at = address - block.code.start();
        int word = 0;
        for (int i = 0; i < 4 && at + i < bytes.length(); i++) {
            word |= bytes.u8((int) at + i) << (8 * i);
        }
        return word;
    }
}
