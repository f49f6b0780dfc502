package dev.pugmark.binary.exidx;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Turns the instructions of one entry, which pop registers from a virtual stack pointer, into a rule. */
final class PopMachine {
    private static final int FINISH = 0xb0;

    private final Architecture arch;
    private final Cursor in;
    private final RegisterRule[] registers;
    /** The virtual stack pointer is this value, plus {@link #offset}. */
    private RegisterRule base;

    private long offset;

    PopMachine(Architecture arch, Bytes instructions) {
        this.arch = arch;
        in = instructions.cursor(0);
        registers = new RegisterRule[arch.registerCount()];
        Arrays.fill(registers, RegisterRule.UNCHANGED);
        base = RegisterRule.value(arch.stackPointer(), 0);
    }

    /** Null if the entry refuses, or has an instruction that is reserved. */
    @Nullable
    Rule run() {
        for (int opcode; in.remaining() > 0 && (opcode = in.u8()) != FINISH; ) {
            if (!execute(opcode)) {
                return null;
            }
        }
        RegisterRule returnAddress = registers[arch.programCounter()];
        if (returnAddress.equals(RegisterRule.UNCHANGED)) {
            returnAddress = current(arch.linkRegister());
        }
        RegisterRule cfa = base.kind() == RegisterRule.Kind.VALUE
                ? RegisterRule.value(base.base(), offset)
                : base.plus((int) offset);
        return new Rule(cfa, returnAddress, arch.callerStackPointer(), registers[arch.framePointer()], 0, registers);
    }

    private boolean execute(int opcode) {
        if (opcode < 0x80) {
            long size = 4 + 4L * (opcode & 0x3f);
            return skip(opcode < 0x40 ? size : -size);
        }
        return switch (opcode >> 4) {
            case 0x8 -> pop(((opcode & 15) << 8 | in.u8()) << 4);
            case 0x9 -> moveTo(opcode & 15);
            case 0xa -> pop(((2 << (opcode & 7)) - 1) << 4 | (opcode & 8) << 11);
            default -> executeRare(opcode);
        };
    }

    /** Of the floating-point and vector registers only the room matters. FSTMFDX stores one more word. */
    private boolean executeRare(int opcode) {
        return switch (opcode) {
            case 0xb1 -> {
                int mask = in.u8();
                yield mask < 16 && pop(mask);
            }
            case 0xb2 -> skip(0x204 + 4 * in.uleb());
            case 0xb3 -> skip(12 + 8L * (in.u8() & 15));
            case 0xb4 -> skip(4); // The return address's authentication code.
            case 0xb5 -> true;
            case 0xc6, 0xc8, 0xc9 -> skip(8 + 8L * (in.u8() & 15));
            case 0xc7 -> skip(4L * Integer.bitCount(in.u8() & 15));
            default ->
                switch (opcode & 0xf8) {
                    case 0xb8 -> skip(12 + 8L * (opcode & 7));
                    case 0xc0, 0xd0 -> skip(8 + 8L * (opcode & 7));
                    default -> false;
                };
        };
    }

    private boolean skip(long bytes) {
        offset += bytes;
        return true;
    }

    private boolean moveTo(int register) {
        base = current(register);
        offset = 0;
        return register != arch.stackPointer() && register != arch.programCounter();
    }

    private boolean pop(int mask) {
        if (mask == 0 || base.kind() != RegisterRule.Kind.VALUE) {
            return false;
        }
        for (int left = mask; left != 0; left &= left - 1, offset += Integer.BYTES) {
            registers[Integer.numberOfTrailingZeros(left)] = RegisterRule.saved(base.base(), offset);
        }
        if ((mask >> arch.stackPointer() & 1) != 0) {
            moveTo(arch.stackPointer());
        }
        return true;
    }

    private RegisterRule current(int register) {
        return registers[register].equals(RegisterRule.UNCHANGED)
                ? RegisterRule.value(register, 0)
                : registers[register];
    }
}
