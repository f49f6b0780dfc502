package dev.pugmark.linux.record;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** The maps and jitdumps that a recording will hold. Thread-safe. */
final class KeptCode {
    /** The section passes through the heap several times on its way to the file. */
    static final int MOST_BYTES = 24 << 20;
    /** Beyond this, files are compressed. Most recordings never get there, and spend no time on it. */
    private static final int MOST_PLAIN = 4 << 20;

    private static final int BLOCK = 1 << 16;

    private final Map<String, byte[]> files = new TreeMap<>();
    private final List<String> remarks = new ArrayList<>();
    private int size;

    /** Adds a file as it is, whatever the room. */
    synchronized void put(String path, byte[] content) {
        files.put(path, content);
        size += content.length;
    }

    /** @throws IOException also if there is no room for it */
    synchronized void add(String path, InputStream content, long length) throws IOException {
        if (length <= MOST_PLAIN - size) {
            put(path, content.readNBytes((int) length));
            return;
        }
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new QuickGzip(packed)) {
            for (long left = length; left > 0; left -= BLOCK) {
                out.write(content.readNBytes((int) Math.min(left, BLOCK)));
                if (packed.size() > MOST_BYTES - size) {
                    throw new IOException("it is too large");
                }
            }
        }
        put(path, packed.toByteArray());
    }

    synchronized void remark(String text) {
        remarks.add(text);
    }

    synchronized void giveTo(Map<String, byte[]> keptFiles, Consumer<String> toUser) {
        keptFiles.putAll(files);
        remarks.forEach(toUser);
    }

    private static final class QuickGzip extends GZIPOutputStream {
        QuickGzip(OutputStream out) throws IOException {
            super(out, BLOCK);
            def.setLevel(Deflater.BEST_SPEED);
        }
    }
}
