package dev.pugmark.recording.perfdata;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.DamagedInputException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;

/** The first 16 bytes of a recording: they give its byte order, and tell a pipe from a file. */
record Preamble(ByteOrder order, long headerSize) {
    static final int SIZE = 16;
    private static final long LARGEST_HEADER = 4096;

    static Preamble read(byte[] start, String name) {
        if (start.length >= 4 && start[0] == 'P' && start[1] == 'K' && start[2] == 3) {
            throw new PugmarkException(
                    name + " is an archive, which cannot be read from a pipe; save it, and name it with -i FILE");
        }
        if (start.length == 0) {
            throw new DamagedInputException(name, 0, "it is empty, so the recorder never started. Record again");
        }
        String magic = new String(start, 0, Math.min(start.length, 8), ISO_8859_1);
        if (!Set.of("PERFILE2", "2ELIFREP", "PERFFILE").contains(magic)) {
            throw new DamagedInputException(
                    name,
                    0,
                    "this is not a perf.data file: it "
                            + (magic.startsWith("\177ELF") ? "is an ELF binary" : "does not start with PERFILE2")
                            + ". Give a file that pugmark record or perf record wrote");
        }
        if (start.length < SIZE) {
            throw new DamagedInputException(name, start.length, "it ends inside its header. Copy or record it again");
        }
        // The first magic is text, the same in both orders; only the size tells them apart.
        boolean bigEndian = magic.equals("PERFFILE") ? start[8] == 0 : magic.equals("2ELIFREP");
        ByteOrder order = bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        long headerSize = ByteBuffer.wrap(start).order(order).getLong(8);
        if (headerSize != SIZE && (headerSize < FileHeader.SIZE_WITHOUT_FEATURES || headerSize > LARGEST_HEADER)) {
            throw new DamagedInputException(
                    name,
                    8,
                    "the header claims a size of " + Long.toUnsignedString(headerSize) + ". Copy or record it again");
        }
        return new Preamble(order, headerSize);
    }

    boolean isPipe() {
        return headerSize == SIZE;
    }
}
