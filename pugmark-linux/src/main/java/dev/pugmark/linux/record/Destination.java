package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.linux.write.ChannelWriter;
import dev.pugmark.linux.write.CompressingSink;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.linux.write.OutputFile;
import dev.pugmark.linux.write.PipeFormWriter;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.linux.write.SampleTimeSink;
import dev.pugmark.recording.perfdata.Feature;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One output of a recording, a file or a stream, with the stages in front of it. */
final class Destination implements AutoCloseable {
    private final RecordOptions options;
    private final @Nullable OutputFile file;
    private final ChannelWriter writer;
    private final UnwindingSink sink;
    private final long startNanos = System.nanoTime();
    private volatile long prologueBytes = Long.MAX_VALUE;

    Destination(RecordOptions options) {
        this.options = options;
        if (options.compression != 0) {
            Compression.loadZstd();
        }
        WritableByteChannel stream = options.stream;
        if (stream == null) {
            file = new OutputFile(options.output);
            writer = file.writer();
        } else {
            file = null;
            writer = new PipeFormWriter(stream, "the recording");
        }
        if (options.switchOutput != null && writer instanceof PipeFormWriter) {
            throw new PugmarkException("--switch-output needs a file to write to; name one with -o");
        }
        RecordSink first = new SampleTimeSink(
                options.compression == 0 ? writer : new CompressingSink(writer, options.compression));

        boolean unwinds = options.offCpu || options.callGraph.mode() == CallGraph.Mode.AUTO;
        sink = new UnwindingSink(first, unwinds ? LiveUnwinding.attached(options) : List.of(), options.offCpu);
    }

    UnwindingSink sink() {
        return sink;
    }

    long size() {
        return writer.size();
    }

    /** A size limit counts from here, since the prologue alone may be over it. */
    void endPrologue() {
        sink.afterQueued(() -> prologueBytes = size());
    }

    boolean isFull() {
        long recorded = Math.max(0, size() - prologueBytes);
        return options.switchOutput != null && options.switchOutput.isDue(recorded, System.nanoTime() - startNanos);
    }

    void publish() {
        if (file != null) {
            file.publish();
        }
    }

    void finish(Map<Integer, byte[]> sections, Consumer<String> remarks) {
        Path path = writer instanceof PipeFormWriter ? null : options.output;
        if (file != null && options.switchOutput != null) {
            path = file.addTimeToName();
            remarks.accept("wrote " + path);
        }
        sink.close();
        Map<String, byte[]> files = new TreeMap<>();
        for (RecorderExtension extension : options.extensions) {
            extension.finishing(files, path, remarks);
        }
        if (!files.isEmpty()) {
            Encoder section = new Encoder().u32(files.size());
            files.forEach(
                    (name, content) -> section.string(name).u64(content.length).bytes(content));
            sections.put(Feature.KEPT_FILES, section.toArray());
        }
        sink.finish(sections);
    }

    @Override
    public void close() {
        sink.close();
        if (file != null) {
            file.close();
        }
    }
}
