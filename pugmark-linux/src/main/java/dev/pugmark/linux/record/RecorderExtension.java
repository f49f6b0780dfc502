package dev.pugmark.linux.record;

import dev.pugmark.linux.write.RecordSink;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes part in a recording: rewrites it on its way to the file, or stores more with it. */
public interface RecorderExtension {
    /** Puts a stage in front of {@code next}. With switched output this is called for each file. */
    default RecordSink wrap(RecordSink next) {
        return next;
    }

    /** The events run. {@code pids} holds the command, or the processes attached to. */
    default void started(List<Integer> pids, Consumer<String> remarks) {}

    /**
     * All records of a file are written. What is put in {@code keptFiles}, by path, goes into its header.
     *
     * @param output the file, beside which more may be stored; null for a stream, in which perf 6.1 stops at a section that it does not know
     */
    default void finishing(Map<String, byte[]> keptFiles, @Nullable Path output, Consumer<String> remarks) {}
}
