package dev.pugmark.binary.cfi;

import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the instructions of one frame description entry, a row at a time. */
final class RowMachine {
    private static final int MAX_REMEMBERED = 256;

    @SuppressWarnings("ArrayRecordComponent") // never compared, and copied before any change
    private record Remembered(
            RegisterRule[] registers,
            @Nullable RegisterRule computedCfa,
            int cfaRegister,
            long cfaOffset,
            boolean isSigned) {}

    private final Architecture arch;
    private final FrameSection section;
    private final FrameSection.Fde fde;
    private final Cursor in;
    private final RegisterRule[] initial;
    private final List<Remembered> remembered = new ArrayList<>();

    private RegisterRule[] registers;
    /** Whether a rule or a remembered state holds {@link #registers}: most rows change only the CFA. */
    private boolean isShared;

    private @Nullable RegisterRule computedCfa;
    private int cfaRegister = Architecture.NO_REGISTER;
    private long cfaOffset;
    private boolean isSigned;
    private long location;

    RowMachine(Architecture arch, FrameSection section, FrameSection.Fde fde) {
        this.arch = arch;
        this.section = section;
        this.fde = fde;
        initial = new RegisterRule[arch.registerCount()];
        Arrays.fill(initial, RegisterRule.UNCHANGED);
        registers = initial;
        in = section.bytes().cursor(fde.cie().instructionsAt());
        while (in.position() < fde.cie().instructionsEnd()) {
            execute(in.u8());
        }
        isShared = true;
        location = fde.start();
        in.seek(fde.instructionsAt());
    }

    /** Completes the next row, and returns the address at which it ends. */
    long nextRow() {
        long start = location;
        while (in.position() < fde.instructionsEnd()) {
            execute(in.u8());
            if (location != start) {
                return location;
            }
        }
        return fde.end();
    }

    Rule rule() {
        isShared = true;
        int returnColumn = arch.register(fde.cie().returnColumn());
        RegisterRule returnAddress = returnColumn < 0 ? RegisterRule.UNKNOWN : registers[returnColumn];
        if (returnAddress.kind() == RegisterRule.Kind.UNCHANGED) {
            returnAddress = RegisterRule.value(returnColumn, 0);
        }
        // Code that switches stacks describes the stack pointer. On s390x, where the CFA lies above it, every function
        // does, and may name a floating-point register that is stale in samples; there the CFA is the better witness.
        RegisterRule stackPointer = registers[arch.stackPointer()];
        if (stackPointer.kind() == RegisterRule.Kind.UNCHANGED
                || stackPointer.kind() == RegisterRule.Kind.UNDEFINED
                || (arch.callerStackPointer().offset() != 0 && !fde.cie().isSignalFrame())) {
            stackPointer = arch.callerStackPointer();
        }
        return new Rule(
                computedCfa == null ? inRegister(cfaRegister, cfaOffset) : computedCfa,
                returnAddress,
                stackPointer,
                registers[arch.framePointer()],
                (fde.cie().isSignalFrame() ? Rule.SIGNAL_FRAME : 0) | (isSigned ? Rule.SIGNED_RETURN : 0),
                registers);
    }

    private void execute(int opcode) {
        switch (opcode >> 6) {
            case 1 -> advance(opcode & 0x3f);
            case 2 -> set(opcode & 0x3f, RegisterRule.saved(RegisterRule.CFA, scaled(in.uleb())));
            case 3 -> restore(opcode & 0x3f);
            default -> {
                if (opcode == 0x0e) { // def_cfa_offset, the commonest by far
                    cfaOffset = in.uleb();
                } else if (opcode != 0) {
                    executeExtended(opcode);
                }
            }
        }
    }

    private void executeExtended(int opcode) {
        switch (opcode) {
            case 0x01 -> // set_loc
                location = FrameSection.pointer(
                        in, fde.cie().pointerEncoding(), fde.cie().addressSize(), section.address());
            case 0x02 -> advance(in.u8());
            case 0x03 -> advance(in.u16());
            case 0x04 -> advance(in.u32());
            case 0x05 -> set(in.uleb(), RegisterRule.saved(RegisterRule.CFA, scaled(in.uleb()))); // offset_extended
            case 0x06 -> restore(in.uleb());
            case 0x07 -> set(in.uleb(), RegisterRule.UNDEFINED);
            case 0x08 -> set(in.uleb(), RegisterRule.UNCHANGED);
            case 0x09 -> set(in.uleb(), inRegister(arch.register(in.uleb()), 0));
            case 0x0a -> remember();
            case 0x0b -> recall();
            case 0x0c -> defineCfa(in.uleb(), in.uleb());
            case 0x0d -> defineCfa(in.uleb(), cfaOffset);
            case 0x0f -> computedCfa = expression(false);
            case 0x10 -> set(in.uleb(), expression(true));
            case 0x11 -> set(in.uleb(), RegisterRule.saved(RegisterRule.CFA, scaled(in.sleb()))); // offset_extended_sf
            case 0x12 -> defineCfa(in.uleb(), scaled(in.sleb()));
            case 0x13 -> cfaOffset = scaled(in.sleb());
            case 0x14 -> set(in.uleb(), RegisterRule.value(RegisterRule.CFA, scaled(in.uleb()))); // val_offset
            case 0x15 -> set(in.uleb(), RegisterRule.value(RegisterRule.CFA, scaled(in.sleb())));
            case 0x16 -> set(in.uleb(), expression(false));
            case 0x2b -> { // AARCH64_set_ra_state, and the place of the signing instruction
                isSigned = in.uleb() != 0;
                in.sleb();
            }
            case 0x2c, 0x2d -> isSigned = !isSigned; // AARCH64_negate_ra_state, with and without the PC
            case 0x2e -> in.uleb(); // GNU_args_size
            case 0x2f -> set(in.uleb(), RegisterRule.saved(RegisterRule.CFA, -scaled(in.uleb())));
            default ->
                throw section.bytes()
                        .damaged(
                                in.position() - 1L,
                                "0x" + Integer.toHexString(opcode) + " is not a call frame instruction");
        }
    }

    private static RegisterRule inRegister(int register, long offset) {
        return register < 0 ? RegisterRule.UNKNOWN : RegisterRule.value(register, offset);
    }

    private RegisterRule expression(boolean isAddress) {
        return RegisterRule.computed(in.slice(in.uleb()), isAddress);
    }

    private long scaled(long offset) {
        return offset * fde.cie().dataAlignment();
    }

    private void advance(long units) {
        location += units * fde.cie().codeAlignment();
    }

    private void defineCfa(long dwarfRegister, long offset) {
        computedCfa = null;
        cfaRegister = arch.register(dwarfRegister);
        cfaOffset = offset;
    }

    private void set(long dwarfRegister, RegisterRule where) {
        int register = arch.register(dwarfRegister);
        if (register >= 0) {
            if (isShared) {
                registers = registers.clone();
                isShared = false;
            }
            registers[register] = where;
        }
    }

    private void restore(long dwarfRegister) {
        int register = arch.register(dwarfRegister);
        if (register >= 0) {
            set(dwarfRegister, initial[register]);
        }
    }

    private void remember() {
        if (remembered.size() == MAX_REMEMBERED) {
            throw in.damaged("too many call frame states are remembered");
        }
        isShared = true;
        remembered.add(new Remembered(registers, computedCfa, cfaRegister, cfaOffset, isSigned));
    }

    private void recall() {
        if (remembered.isEmpty()) {
            throw in.damaged("a call frame state is restored that was not remembered");
        }
        Remembered state = remembered.removeLast();
        registers = state.registers;
        isShared = true;
        computedCfa = state.computedCfa;
        cfaRegister = state.cfaRegister;
        cfaOffset = state.cfaOffset;
        isSigned = state.isSigned;
    }
}
