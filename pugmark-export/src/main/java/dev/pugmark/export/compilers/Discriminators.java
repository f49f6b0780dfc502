package dev.pugmark.export.compilers;

/**
 * What LLVM packs into a DWARF discriminator: the block of the line, and how many iterations of an unrolled or
 * vectorised loop one execution stands for.
 *
 * @param isFlowSensitive whether the binary was built so that the whole number names a block
 */
record Discriminators(boolean isFlowSensitive) {
    int block(int stored) {
        return isFlowSensitive ? stored : firstPart(stored);
    }

    int copies(int stored) {
        int width = (stored & 1) != 0 ? 1 : (stored & 0x40) != 0 ? 14 : 7;
        return isFlowSensitive ? 1 : Math.max(1, firstPart(stored >>> width));
    }

    /** A part is one set bit for 0. Or it is a clear bit, five bits, and a flag for seven higher bits. */
    private static int firstPart(int stored) {
        int low = stored >>> 1 & 0x1f;
        return (stored & 1) != 0 ? 0 : (stored & 0x40) == 0 ? low : low | (stored >>> 7 & 0x7f) << 5;
    }
}
