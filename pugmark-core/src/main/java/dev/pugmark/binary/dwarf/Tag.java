package dev.pugmark.binary.dwarf;

/** The {@code DW_TAG_} codes that are read. */
final class Tag {
    static final int ARRAY = 0x01;
    static final int CLASS = 0x02;
    static final int ENUMERATION = 0x04;
    static final int PARAMETER = 0x05;
    static final int POINTER = 0x0f;
    static final int REFERENCE = 0x10;
    static final int STRUCTURE = 0x13;
    static final int FUNCTION_TYPE = 0x15;
    static final int TYPEDEF = 0x16;
    static final int UNION = 0x17;
    static final int MORE_PARAMETERS = 0x18;
    static final int INLINED_SUBROUTINE = 0x1d;
    static final int MODULE = 0x1e;
    static final int MEMBER_POINTER = 0x1f;
    static final int BASE_TYPE = 0x24;
    static final int CONST = 0x26;
    static final int SUBPROGRAM = 0x2e;
    static final int VOLATILE = 0x35;
    static final int RESTRICT = 0x37;
    static final int NAMESPACE = 0x39;
    static final int RVALUE_REFERENCE = 0x42;
    static final int GNU_PARAMETER_PACK = 0x4108;

    private Tag() {}

    static boolean isClass(int tag) {
        return tag == CLASS || tag == STRUCTURE || tag == UNION;
    }
}
