package dev.pugmark.binary.sframe;

import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;

/** Turns the data words of one SFrame row into a rule. */
final class RowDecoder {
    private static final int ABI_S390X = 4;
    private static final int BASE_IS_REGISTER = 1;
    private static final int IS_LOADED = 2;

    private final Architecture arch;
    private final boolean scalesCfaOffset;
    private final boolean oddOffsetIsRegister;
    private final boolean tracksReturnAddress;
    private final RegisterRule untrackedReturnAddress;
    private final RegisterRule untrackedFramePointer;

    /** A fixed offset of 0 means that the rows give it. */
    RowDecoder(Architecture arch, int version, int abi, int fixedFramePointerOffset, int fixedReturnOffset) {
        this.arch = arch;
        scalesCfaOffset = abi == ABI_S390X;
        oddOffsetIsRegister = abi == ABI_S390X && version == 2;
        tracksReturnAddress = fixedReturnOffset == 0;
        untrackedReturnAddress = tracksReturnAddress
                ? inRegister(arch.linkRegister(), 0, false)
                : RegisterRule.saved(RegisterRule.CFA, fixedReturnOffset);
        untrackedFramePointer = fixedFramePointerOffset == 0
                ? RegisterRule.UNCHANGED
                : RegisterRule.saved(RegisterRule.CFA, fixedFramePointerOffset);
    }

    /** Passes the row whose info byte is next. */
    static void skip(Cursor in) {
        int info = in.u8();
        in.skip((long) wordCount(info) * wordSize(info));
    }

    /** Reads the row whose info byte is next. */
    Rule read(Cursor in, boolean isFlexible, int flags) {
        int info = in.u8();
        if (wordCount(info) == 0) {
            return Rule.OUTERMOST;
        }
        int size = wordSize(info);
        Cursor words = in.slice((long) wordCount(info) * size).cursor(0);
        RegisterRule cfa;
        RegisterRule returnAddress;
        RegisterRule framePointer;
        if (isFlexible) {
            long control = words.unsigned(size);
            if ((control & BASE_IS_REGISTER) == 0) {
                throw words.damaged("this SFrame row gives no register for the CFA");
            }
            cfa = inRegister(arch.register(control >> 3), cfaOffset(words, size), (control & IS_LOADED) != 0);
            returnAddress = flexible(words, size, untrackedReturnAddress);
            framePointer = flexible(words, size, untrackedFramePointer);
        } else {
            cfa = RegisterRule.value(
                    (info & 1) != 0 ? arch.stackPointer() : arch.framePointer(), cfaOffset(words, size));
            returnAddress = tracksReturnAddress ? plain(words, size, untrackedReturnAddress) : untrackedReturnAddress;
            framePointer = plain(words, size, untrackedFramePointer);
        }
        int signed = (info & 0x80) != 0 ? Rule.SIGNED_RETURN : 0;
        return new Rule(cfa, returnAddress, arch.callerStackPointer(), framePointer, flags | signed);
    }

    private long cfaOffset(Cursor words, int size) {
        long offset = signed(words, size);
        return scalesCfaOffset ? offset * 8 + 160 : offset;
    }

    /** One word: an offset from the CFA, or 0 as padding. */
    private RegisterRule plain(Cursor words, int size, RegisterRule absent) {
        long offset = words.remaining() == 0 ? 0 : signed(words, size);
        if (offset == 0) {
            return absent;
        }
        return oddOffsetIsRegister && (offset & 1) != 0
                ? inRegister(arch.register(offset >> 1), 0, false)
                : RegisterRule.saved(RegisterRule.CFA, offset);
    }

    /** A control word and an offset, or a lone 0 as padding. */
    private RegisterRule flexible(Cursor words, int size, RegisterRule absent) {
        long control = words.remaining() == 0 ? 0 : words.unsigned(size);
        if (control == 0) {
            return absent;
        }
        int base = (control & BASE_IS_REGISTER) != 0 ? arch.register(control >> 3) : RegisterRule.CFA;
        return inRegister(base, signed(words, size), (control & IS_LOADED) != 0);
    }

    private static RegisterRule inRegister(int base, long offset, boolean isLoaded) {
        if (base == Architecture.NO_REGISTER) {
            return RegisterRule.UNKNOWN;
        }
        return isLoaded ? RegisterRule.saved(base, offset) : RegisterRule.value(base, offset);
    }

    private static long signed(Cursor words, int size) {
        return switch (size) {
            case 1 -> words.i8();
            case 2 -> words.i16();
            case 4 -> words.i32();
            default -> throw words.damaged("the words of an SFrame row cannot be " + size + " bytes long");
        };
    }

    private static int wordCount(int info) {
        return (info >> 1) & 0x0f;
    }

    private static int wordSize(int info) {
        return 1 << ((info >> 5) & 3);
    }
}
