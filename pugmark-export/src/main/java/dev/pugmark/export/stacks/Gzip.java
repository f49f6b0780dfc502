package dev.pugmark.export.stacks;

import dev.pugmark.base.bytes.Failures;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** Compresses what a writer writes. */
public final class Gzip {
    private Gzip() {}

    /** Leaves {@code out} open. */
    public static void write(OutputStream out, Consumer<OutputStream> content) {
        try (Stream compressed = new Stream(out)) {
            content.accept(compressed);
        } catch (IOException e) {
            throw Failures.of("cannot write the result", e);
        }
    }

    private static final class Stream extends GZIPOutputStream {
        Stream(OutputStream out) throws IOException {
            super(out, 1 << 16);
            def.setLevel(Deflater.BEST_SPEED);
        }

        @Override
        public void close() throws IOException {
            try {
                finish();
            } finally {
                def.end();
            }
        }
    }
}
