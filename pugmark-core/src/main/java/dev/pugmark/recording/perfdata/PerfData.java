package dev.pugmark.recording.perfdata;

import dev.pugmark.base.finding.Findings;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One pass over a recording: its header, and its records either {@link #inFileOrder} or {@link #inTimeOrder}. */
public final class PerfData implements AutoCloseable {
    private final Input input;
    private final @Nullable Preamble preamble;
    private final long size;
    private final Header header;
    private final RecordReader reader;
    private final boolean isFolder;
    private final Findings findings;

    PerfData(
            Input input,
            @Nullable Preamble preamble,
            long size,
            Header header,
            List<RecordReader.Part> parts,
            Findings findings) {
        this.input = input;
        this.preamble = preamble;
        this.size = size;
        this.header = header;
        this.reader = new RecordReader(parts, header, findings);
        this.isFolder = input.files().size() > 1;
        this.findings = findings;
    }

    public static PerfData open(Path path) {
        return Input.of(path).open();
    }

    public Input input() {
        return input;
    }

    public Header header() {
        return header;
    }

    public ByteOrder order() {
        return preamble == null ? ByteOrder.LITTLE_ENDIAN : preamble.order();
    }

    /** "file", "pipe", "directory", or "bare" for a trace without records. */
    public String form() {
        return preamble == null ? "bare" : isFolder ? "directory" : preamble.isPipe() ? "pipe" : "file";
    }

    /** The size after whole-file decompression; 0 while it is unknown. */
    public long size() {
        return size;
    }

    public Findings findings() {
        return findings;
    }

    public RecordReader inFileOrder() {
        return reader;
    }

    public RecordSorter inTimeOrder() {
        // A round in one file of a folder says nothing of the others.
        return new RecordSorter(reader, header, !isFolder);
    }

    /** The header, complete even for a pipe: that is read ahead as far as its header records go. */
    public Header wholeHeader() {
        if (preamble != null && preamble.isPipe()) {
            reader.readHeaderAhead();
        }
        return header;
    }

    @Override
    public void close() {
        reader.close();
    }
}
