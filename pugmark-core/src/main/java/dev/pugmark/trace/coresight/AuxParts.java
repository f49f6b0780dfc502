package dev.pugmark.trace.coresight;

import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.trace.flow.TraceBytes;
import dev.pugmark.trace.flow.TraceRecords;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Matches the AUX records, which say where the trace unit was started and stopped, with the bytes that reached the file. */
final class AuxParts {
    /** Less than a frame is the recorder's padding. */
    private static final int SMALLEST_TRACE = 16;

    /**
     * What one AUX record announced, or bytes that none did.
     *
     * @param from the time of the record before it on its CPU
     * @param lossAfter what is missing after the bytes; null if nothing is
     */
    record Part(
            TraceRecords.Queue queue,
            TraceRecords.Aux aux,
            long from,
            TraceBytes bytes,
            @Nullable String lossAfter) {}

    final List<Part> parts = new ArrayList<>();

    /** For each queue, the offset up to which its bytes are dealt with. */
    private final IdentityHashMap<TraceRecords.Queue, Long> done = new IdentityHashMap<>();

    AuxParts(TraceRecords records, boolean isRawByDefault) {
        Collection<TraceRecords.Queue> queues = records.queues();
        queues.forEach(queue -> queue.buffers().sort(Comparator.comparingLong(TraceRecords.Buffer::offset)));
        Int2LongOpenHashMap lastTimes = new Int2LongOpenHashMap();
        boolean isRaw = isRawByDefault;
        for (TraceRecords.Aux aux : records.written()) {
            TraceRecords.Queue queue = records.queueOf(aux);
            long from = lastTimes.put(aux.cpu(), aux.time());
            isRaw = aux.isRaw();
            if (queue != null && (aux.size() > 0 || aux.isTruncated())) {
                addUnannounced(queue, aux.start(), isRaw, from, aux.time());
                add(queue, aux, from);
                done.merge(queue, aux.start() + aux.size(), Math::max);
            }
        }
        for (TraceRecords.Queue queue : queues) {
            addUnannounced(queue, Long.MAX_VALUE, isRaw, lastTimes.get(queue.cpu()), 0);
        }
    }

    /** The bytes before an offset whose AUX record was lost, or never written, as in snapshot mode. */
    private void addUnannounced(TraceRecords.Queue queue, long end, boolean isRaw, long from, long time) {
        List<TraceRecords.Buffer> buffers = queue.buffers();
        long at = done.getOrDefault(queue, Long.MIN_VALUE);
        for (int i = Math.max(0, lastStartingBy(buffers, at));
                i < buffers.size() && buffers.get(i).offset() < end;
                i++) {
            TraceRecords.Buffer buffer = buffers.get(i);
            long start = Math.max(at, buffer.offset());
            at = Math.max(start, Math.min(end, buffer.offset() + buffer.bytes().length()));
            if (at - start >= SMALLEST_TRACE) {
                add(
                        queue,
                        new TraceRecords.Aux(
                                queue.cpu(), -1, time, start, at - start, isRaw ? TraceRecords.Aux.RAW : 0),
                        from);
            }
        }
    }

    private void add(TraceRecords.Queue queue, TraceRecords.Aux aux, long from) {
        List<TraceRecords.Buffer> buffers = queue.buffers();
        long end = aux.start() + aux.size();
        long at = aux.start();
        TraceBytes bytes = new TraceBytes(at);
        for (int i = Math.max(0, lastStartingBy(buffers, at));
                i < buffers.size() && buffers.get(i).offset() < end && at < end;
                i++) {
            TraceRecords.Buffer buffer = buffers.get(i);
            long bufferEnd = buffer.offset() + buffer.bytes().length();
            // The recorder pads a buffer, so the next one can begin before its end.
            long until = Math.min(
                    Math.min(end, bufferEnd),
                    i + 1 < buffers.size() ? buffers.get(i + 1).offset() : end);
            if (until <= Math.max(at, buffer.offset())) {
                continue;
            } else if (buffer.offset() > at) {
                parts.add(new Part(queue, aux, from, bytes, missing(buffer.offset() - at)));
                at = buffer.offset();
                bytes = new TraceBytes(at);
            }
            bytes.append(buffer.bytes().slice(at - buffer.offset(), until - at));

            at = until;
        }
        parts.add(new Part(
                queue,
                aux,
                from,
                bytes,
                at < end ? missing(end - at) : aux.isTruncated() ? "the trace buffer was full" : null));
    }

    private static String missing(long bytes) {
        return Numbers.count(bytes, "byte") + " of trace did not reach the file";
    }

    private static int lastStartingBy(List<TraceRecords.Buffer> buffers, long offset) {
        return Bisection.last(buffers.size(), i -> buffers.get(i).offset() <= offset);
    }
}
