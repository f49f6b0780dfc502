package dev.pugmark.export.text.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.BlockReader;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints one line for each run of instructions up to a branch, and the notes of the decoder between them. */
@SuppressWarnings("ReferenceEquality") // Streams and readers have no other equality.
public final class RangeListing {
    /** The lines of a block that is a range by itself. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Lines(byte[] taken, byte[] passed) {}

    /** The range that a stream is in the middle of. */
    private static final class Open {
        final Trace.Source stream;

        @Nullable
        BlockReader reader;

        long start;
        long end;
        long count;
        /** What a {@link Mark#RANGE} has said of it; null if none has. */
        @Nullable
        String announcedLabel;

        long announcedEnd;
        boolean isAnnouncedExecuted;

        Open(Trace.Source stream) {
            this.stream = stream;
        }
    }

    private final boolean namesStreams;
    private final OutputStream out;
    private final TextBuffer text = new TextBuffer();
    private final Map<Trace.Source, Open> streams = new LinkedHashMap<>();
    private Trace.@Nullable Source named;

    /** With {@code namesStreams}, a comment goes before the lines of each stream. */
    public RangeListing(boolean namesStreams, OutputStream out) {
        this.namesStreams = namesStreams;
        this.out = out;
    }

    public void print(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            Open open = streams.computeIfAbsent(step.stream, Open::new);
            if (step.mark == null) {
                for (int i = step.from; i < step.to; i++) {
                    add(open, step.blocks[i], step.targets[i] != FlowBatch.NOT_TAKEN);
                }
            } else if (step.mark != Mark.EVENT) {
                takeMark(open, step);
            }
            text.flushIfLarge(out);
        }
        streams.values().forEach(this::closeWithoutBranch);
        text.flushTo(out);
    }

    private void takeMark(Open open, Step step) {
        if (step.mark == Mark.RANGE) {
            open.announcedLabel = (String) step.detail;
            open.announcedEnd = step.first;
            open.isAnnouncedExecuted = step.second != 0;
            return;
        }
        closeWithoutBranch(open);
        open.announcedLabel = null;
        if (step.mark == Mark.NOTE) {
            name(open.stream);
            text.put((String) requireNonNull(step.detail)).put('\n');
        }
    }

    private void add(Open open, Block block, boolean isTaken) {
        if (open.count != 0 && (open.end != block.start || open.reader != block.reader)) {
            closeWithoutBranch(open);
        }
        String label = open.announcedLabel;
        if (open.count == 0 && label == null && block.memo instanceof Lines lines) {
            name(open.stream);
            text.put(isTaken ? lines.taken : lines.passed);
            return;
        }
        open.start = open.count == 0 ? block.start : open.start;
        open.reader = block.reader;
        open.end = block.end;
        open.count += block.count;
        if (label != null) {
            if (block.end == open.announcedEnd) {
                close(open, open.isAnnouncedExecuted, label);
            }
        } else if ((label = block.reader.branchLabel(block)) != null) {
            if (open.count == block.count) {
                block.memo = new Lines(
                        line(new TextBuffer(), open, true, label).toBytes(),
                        line(new TextBuffer(), open, false, label).toBytes());
            }
            close(open, isTaken, label);
        }
    }

    private void closeWithoutBranch(Open open) {
        if (open.count != 0) {
            close(open, true, "other");
        }
    }

    private void close(Open open, boolean isExecuted, String label) {
        name(open.stream);
        line(text, open, isExecuted, label);
        open.count = 0;
        open.announcedLabel = null;
    }

    private void name(Trace.Source stream) {
        if (namesStreams && named != stream) {
            named = stream;
            text.put("# ").name(stream.name()).put('\n');
        }
    }

    private static TextBuffer line(TextBuffer to, Open range, boolean isExecuted, String label) {
        to.put("range ").hex(range.start, 0).put(' ').hex(range.end, 0).put(' ').decimal(range.count, 0);
        return to.put(' ')
                .put(requireNonNull(range.reader).label())
                .put(isExecuted ? " E " : " N ")
                .put(label)
                .put('\n');
    }
}
