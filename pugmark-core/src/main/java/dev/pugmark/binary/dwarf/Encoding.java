package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;

/** What the size of a unit's values depends on. */
record Encoding(int version, int offsetSize, int addressSize) {
    static int readVersion(Cursor in) {
        int version = in.u16();
        if (version < 2 || version > 5) {
            throw in.damaged("DWARF version " + version + " is not one of 2 to 5");
        }
        return version;
    }

    static int readAddressSize(Cursor in) {
        int size = in.u8();
        if (size != 2 && size != 4 && size != 8) {
            throw in.damaged("an address cannot be " + size + " bytes long");
        }
        return size;
    }

    int key() {
        return version << 16 | offsetSize << 8 | addressSize;
    }
}
