package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;
import java.nio.ByteOrder;

/** How attribute values are stored (DWARF 5, section 7.5.6). */
final class Form {
    /** Not a form: marks an attribute that an entry lacks. */
    static final int ABSENT = 0;

    static final int ADDR = 0x01;
    static final int BLOCK2 = 0x03;
    static final int BLOCK4 = 0x04;
    static final int DATA2 = 0x05;
    static final int DATA4 = 0x06;
    static final int DATA8 = 0x07;
    static final int STRING = 0x08;
    static final int BLOCK = 0x09;
    static final int BLOCK1 = 0x0a;
    static final int DATA1 = 0x0b;
    static final int FLAG = 0x0c;
    static final int SDATA = 0x0d;
    static final int STRP = 0x0e;
    static final int UDATA = 0x0f;
    static final int REF_ADDR = 0x10;
    static final int REF1 = 0x11;
    static final int REF2 = 0x12;
    static final int REF4 = 0x13;
    static final int REF8 = 0x14;
    static final int REF_UDATA = 0x15;
    static final int INDIRECT = 0x16;
    static final int SEC_OFFSET = 0x17;
    static final int EXPRLOC = 0x18;
    static final int FLAG_PRESENT = 0x19;
    static final int STRX = 0x1a;
    static final int ADDRX = 0x1b;
    static final int REF_SUP4 = 0x1c;
    static final int STRP_SUP = 0x1d;
    static final int DATA16 = 0x1e;
    static final int LINE_STRP = 0x1f;
    static final int REF_SIG8 = 0x20;
    static final int IMPLICIT_CONST = 0x21;
    static final int LOCLISTX = 0x22;
    static final int RNGLISTX = 0x23;
    static final int REF_SUP8 = 0x24;
    static final int STRX1 = 0x25;
    static final int STRX2 = 0x26;
    static final int STRX3 = 0x27;
    static final int STRX4 = 0x28;
    static final int ADDRX1 = 0x29;
    static final int ADDRX2 = 0x2a;
    static final int ADDRX3 = 0x2b;
    static final int ADDRX4 = 0x2c;
    static final int GNU_ADDR_INDEX = 0x1f01;
    static final int GNU_STR_INDEX = 0x1f02;
    static final int GNU_REF_ALT = 0x1f20;
    static final int GNU_STRP_ALT = 0x1f21;

    static final int VARIABLE_SIZE = -1;

    private Form() {}

    static int size(int form, Encoding encoding) {
        return switch (form) {
            case FLAG_PRESENT, IMPLICIT_CONST -> 0;
            case DATA1, FLAG, REF1, STRX1, ADDRX1 -> 1;
            case DATA2, REF2, STRX2, ADDRX2 -> 2;
            case STRX3, ADDRX3 -> 3;
            case DATA4, REF4, REF_SUP4, STRX4, ADDRX4 -> 4;
            case DATA8, REF8, REF_SIG8, REF_SUP8 -> 8;
            case DATA16 -> 16;
            case ADDR -> encoding.addressSize();
            case STRP, SEC_OFFSET, STRP_SUP, LINE_STRP, GNU_REF_ALT, GNU_STRP_ALT -> encoding.offsetSize();
            case REF_ADDR -> encoding.version() == 2 ? encoding.addressSize() : encoding.offsetSize();
            default -> VARIABLE_SIZE;
        };
    }

    static boolean isUnitReference(int form) {
        return form >= REF1 && form <= REF_UDATA;
    }

    static boolean isAddressIndex(int form) {
        return form == ADDRX || (form >= ADDRX1 && form <= ADDRX4) || form == GNU_ADDR_INDEX;
    }

    /** The true form of a value, which for an indirect one comes first in the data. */
    static int direct(int form, Cursor in) {
        return form == INDIRECT ? (int) in.uleb() : form;
    }

    /** Reads a value of a direct form: a number as it is stored, and for a string or a block its position. */
    static long read(int form, Cursor in, Encoding encoding) {
        int size = size(form, encoding);
        return switch (size) {
            case VARIABLE_SIZE -> readVariable(form, in);
            case 0, 16 -> skip(in, size);
            case 3 -> in.bytes().order() == ByteOrder.BIG_ENDIAN ? in.u16() << 8 | in.u8() : in.u16() | in.u8() << 16;
            default -> in.unsigned(size);
        };
    }

    static long readVariable(int form, Cursor in) {
        return switch (form) {
            case UDATA, REF_UDATA, STRX, ADDRX, LOCLISTX, RNGLISTX, GNU_ADDR_INDEX, GNU_STR_INDEX -> in.uleb();
            case SDATA -> in.sleb();
            case BLOCK, EXPRLOC -> skip(in, in.uleb());
            case BLOCK1 -> skip(in, in.u8());
            case BLOCK2 -> skip(in, in.u16());
            case BLOCK4 -> skip(in, in.u32());
            case STRING -> {
                int start = in.position();
                in.skipString();
                yield start;
            }
            default -> throw in.damaged("the DWARF form 0x" + Integer.toHexString(form) + " is unknown");
        };
    }

    private static long skip(Cursor in, long size) {
        int start = in.position();
        in.skip(size);
        return start;
    }
}
