package dev.pugmark.linux.hotspot;

import java.nio.ByteBuffer;

/** Reads the numbers of scopes and line tables: Pack200's UNSIGNED5, which from JDK 20 on leaves out the byte 0. */
final class PackedInts {
    private static final int FIRST_WITHOUT_ZERO = 20;
    private static final int FIRST_CONTINUING_BYTE = 192;
    private static final int BITS_A_BYTE = 6;
    static final int LONGEST = 5;

    private final int excluded;

    PackedInts(int majorVersion) {
        excluded = majorVersion >= FIRST_WITHOUT_ZERO ? 1 : 0;
    }

    int unsigned(ByteBuffer in) {
        int sum = 0;
        for (int i = 0; i < LONGEST; i++) {
            int next = in.get() & 0xff;
            sum += (next - excluded) << (BITS_A_BYTE * i);
            if (next < FIRST_CONTINUING_BYTE) {
                break;
            }
        }
        return sum;
    }

    int signed(ByteBuffer in) {
        int folded = unsigned(in);
        return (folded >>> 1) ^ -(folded & 1);
    }
}
