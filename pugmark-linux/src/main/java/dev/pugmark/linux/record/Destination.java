package dev.pugmark.linux.record;

import dev.pugmark.linux.write.ChannelWriter;
import dev.pugmark.linux.write.OutputFile;
import dev.pugmark.linux.write.PipeFormWriter;
import dev.pugmark.linux.write.RecordSink;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/** One output of a recording, a file or a stream, with the stages in front of it. */
final class Destination implements AutoCloseable {
    private final @Nullable OutputFile file;
    private final ChannelWriter writer;
    private final RecordSink sink;

    Destination(RecordOptions options) {
        WritableByteChannel stream = options.stream;
        if (stream == null) {
            file = new OutputFile(options.output);
            writer = file.writer();
        } else {
            file = null;
            writer = new PipeFormWriter(stream, "the recording");
        }
        RecordSink first = writer;
        for (RecorderExtension extension : options.extensions.reversed()) {
            first = extension.wrap(first);
        }
        sink = first;
    }

    RecordSink sink() {
        return sink;
    }

    long size() {
        return writer.size();
    }

    void publish() {
        if (file != null) {
            file.publish();
        }
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
        }
    }
}
