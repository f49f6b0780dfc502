package dev.pugmark.binary.dwarf;

/** The attributes that are read, each as its slot in an {@link Entry}. */
final class Attribute {
    static final int OTHER = 0;
    static final int SIBLING = 1;
    static final int NAME = 2;
    static final int LINKAGE_NAME = 3;
    static final int LOW_PC = 4;
    static final int HIGH_PC = 5;
    static final int RANGES = 6;
    static final int ABSTRACT_ORIGIN = 7;
    static final int SPECIFICATION = 8;
    static final int CALL_FILE = 9;
    static final int CALL_LINE = 10;
    static final int STMT_LIST = 11;
    static final int COMP_DIR = 12;
    static final int STR_OFFSETS_BASE = 13;
    static final int ADDR_BASE = 14;
    static final int RNGLISTS_BASE = 15;
    static final int DWO_NAME = 16;
    static final int DWO_ID = 17;
    static final int RANGES_BASE = 18;
    static final int LANGUAGE = 19;
    static final int TYPE = 20;
    static final int ARTIFICIAL = 21;
    static final int EXTERNAL = 22;
    static final int DECLARATION = 23;
    static final int DECL_LINE = 24;
    static final int DECL_COLUMN = 25;
    static final int DISCRIMINATOR = 26;
    static final int COUNT = 27;

    private Attribute() {}

    /** The slot for a {@code DW_AT_} code. */
    static int slotOf(int code) {
        return switch (code) {
            case 0x01 -> SIBLING;
            case 0x03 -> NAME;
            case 0x10 -> STMT_LIST;
            case 0x11 -> LOW_PC;
            case 0x12 -> HIGH_PC;
            case 0x13 -> LANGUAGE;
            case 0x1b -> COMP_DIR;
            case 0x31 -> ABSTRACT_ORIGIN;
            case 0x34 -> ARTIFICIAL;
            case 0x39 -> DECL_COLUMN;
            case 0x3b -> DECL_LINE;
            case 0x3c -> DECLARATION;
            case 0x3f -> EXTERNAL;
            case 0x47 -> SPECIFICATION;
            case 0x49 -> TYPE;
            case 0x55 -> RANGES;
            case 0x58 -> CALL_FILE;
            case 0x59 -> CALL_LINE;
            case 0x6e, 0x2007 -> LINKAGE_NAME; // before DWARF 4, DW_AT_MIPS_linkage_name
            case 0x72 -> STR_OFFSETS_BASE;
            case 0x73, 0x2133 -> ADDR_BASE; // before DWARF 5, DW_AT_GNU_addr_base
            case 0x74 -> RNGLISTS_BASE;
            case 0x76, 0x2130 -> DWO_NAME; // before DWARF 5, DW_AT_GNU_dwo_name
            case 0x2131 -> DWO_ID;
            case 0x2132 -> RANGES_BASE;
            case 0x2136 -> DISCRIMINATOR; // DW_AT_GNU_discriminator
            default -> OTHER;
        };
    }
}
