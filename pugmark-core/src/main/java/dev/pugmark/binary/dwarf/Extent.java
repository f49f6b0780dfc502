package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;

/** The length field that starts a unit of any DWARF section. It also tells 32-bit from 64-bit DWARF. */
record Extent(int end, int offsetSize) {
    private static final long ESCAPE_TO_64_BITS = 0xffff_ffffL;

    static Extent read(Cursor in) {
        long length = in.u32();
        int offsetSize = 4;
        if (length == ESCAPE_TO_64_BITS) {
            length = in.i64();
            offsetSize = 8;
        }
        in.bytes().require(in.position(), length);
        return new Extent(in.position() + (int) length, offsetSize);
    }

    /** A cursor at the same place, which cannot leave the unit. */
    Cursor confine(Cursor in) {
        return in.bytes().slice(0, end).cursor(in.position());
    }
}
