package dev.pugmark.trace.pt;

/**
 * The errata whose packets could also mean something else, so that only the CPU's model tells. The decoder works round
 * the others (BDM70, SKD010, APL11, APL12) wherever it meets them.
 */
enum Erratum {
    /** BDM64: the branch before an aborted transaction can be reported wrongly. */
    BRANCH_BEFORE_ABORT(0x3d, 0x47, 0x4f, 0x56),
    /** SKD007: an OVF can replace all but the first byte of a CYC. */
    OVF_INSIDE_CYC(0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6),
    /** SKD022: a VM entry that ends tracing has a FUP, as if it had not run. Every core since Skylake. */
    FUP_AT_VM_ENTRY(
            0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, 0x55, 0x6a, 0x6c, 0x8f, 0xcf, 0xad, 0xae, 0x66, 0x7d, 0x7e, 0x8c, 0x8d,
            0xa7, 0xa8, 0x97, 0x9a, 0xba, 0xb7, 0xbf, 0xc5, 0xc6, 0xb5, 0xaa, 0xac, 0xbd, 0xcc, 0xd5, 0x1201, 0x1203,
            0x1301),
    /** SKZ84: in a guest with a scaled TSC, a TMA is corrupt and a byte too long. */
    CORRUPT_TMA(0x55, 0x6a, 0x6c, 0x8f, 0xcf, 0xad, 0xae, 0x1301);

    /** Models of family 6; for later families, the family is in the second byte. */
    @SuppressWarnings("ImmutableEnumChecker") // Never written.
    private final int[] models;

    Erratum(int... models) {
        this.models = models;
    }

    boolean affects(int family, int model) {
        for (int listed : models) {
            if (listed == (family == 6 ? model : family << 8 | model)) {
                return true;
            }
        }
        return false;
    }
}
