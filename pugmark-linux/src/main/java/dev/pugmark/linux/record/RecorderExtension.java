package dev.pugmark.linux.record;

import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.recording.records.MmapRecord;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes part in a recording, to store more with it. All calls come from the thread that empties the rings. */
public interface RecorderExtension {
    /** A process has mapped code. */
    default void mapped(MmapRecord mmap) {}

    /** The record at {@code at}, which is no sample, is on its way out. */
    default void saw(ByteBuffer records, int at) {}

    /** A file has been begun, and has its events and what ran before it. */
    default void beginning(RecordSink file) {}

    /** The rings have been emptied, for the file's last time if {@code isLast}. Returns records to write after theirs. */
    default @Nullable ByteBuffer afterDrain(boolean isLast) {
        return null;
    }

    /** The rings are about to be emptied. Returns whether that should soon be done again. */
    default boolean beforeDrain(RecordClock clock) {
        return false;
    }

    /** The events run. {@code pids} holds the command, or the processes attached to. */
    default void started(List<Integer> pids, Consumer<String> remarks) {}

    /**
     * All records of a file are written. What is put in {@code keptFiles}, by path, goes into its header.
     *
     * @param output the file, beside which more may be stored; null for a stream, in which perf 6.1 stops at a section that it does not know
     */
    default void finishing(Map<String, byte[]> keptFiles, @Nullable Path output, Consumer<String> remarks) {}

    /** The events have been disabled, and the rings are about to be emptied for the last time. */
    default void ending() {}

    /** The recording is over. */
    default void close() {}
}
