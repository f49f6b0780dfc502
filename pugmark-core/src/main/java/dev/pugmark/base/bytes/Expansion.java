package dev.pugmark.base.bytes;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongSupplier;

/** Unpacked bytes, which break off once there are so many for their packed size that they could fill any disk. */
public final class Expansion extends FilterInputStream {
    /** Large stack copies that hardly differ shrink some hundred times. Zeros shrink 7,000 times in xz, more in zstd. */
    private static final long LARGEST_RATIO = 4096;

    private static final long ALWAYS_ALLOWED = 128 << 20;

    /** Past a limit of decompression. Unlike damage, it is no reason to use the part that came before. */
    static final class Refused extends IOException {
        private static final long serialVersionUID = 1;

        Refused(String reason) {
            super(reason + "; if you trust it, unpack it with its own tool first");
        }
    }

    private final LongSupplier packed;
    private long unpacked;

    /** {@code packed} says how many bytes have gone into {@code in} so far. */
    Expansion(InputStream in, LongSupplier packed) {
        super(in);
        this.packed = packed;
    }

    public static boolean isExcessive(long packed, long unpacked) {
        return unpacked > ALWAYS_ALLOWED && unpacked / LARGEST_RATIO > packed;
    }

    /** Reads like the end of "it unpacks to". */
    public static String limit() {
        return "over 128 MiB and over 4,096 times its size, which is the limit";
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        int count;
        try {
            count = in.read(target, offset, length);
        } catch (IOException e) {
            throw Compression.explain(e);
        }
        unpacked += Math.max(0, count);
        if (isExcessive(packed.getAsLong(), unpacked)) {
            throw new Refused("it unpacks to " + limit());
        }
        return count;
    }
}
