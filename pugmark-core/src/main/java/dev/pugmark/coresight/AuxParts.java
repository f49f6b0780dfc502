package dev.pugmark.coresight;

import dev.pugmark.flow.TraceBytes;
import dev.pugmark.flow.TraceRecords;
import dev.pugmark.model.Numbers;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Matches the AUX records, which say where the trace unit was started and stopped, with the bytes that reached the file. */
final class AuxParts {
    /**
     * What one AUX record announced, or a buffer that none did.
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
    /** Of records for whose CPU or thread the file has no buffer at all. */
    long absentBytes;

    int absentRecords;

    private final Set<TraceRecords.Buffer> used = Collections.newSetFromMap(new IdentityHashMap<>());

    AuxParts(TraceRecords records, boolean isRawByDefault) {
        Collection<TraceRecords.Queue> queues = records.queues();
        queues.forEach(queue -> queue.buffers().sort(Comparator.comparingLong(TraceRecords.Buffer::offset)));
        Int2LongOpenHashMap lastTimes = new Int2LongOpenHashMap();
        boolean isRaw = isRawByDefault;
        for (TraceRecords.Aux aux : records.written()) {
            TraceRecords.Queue queue = records.queueOf(aux);
            long from = lastTimes.put(aux.cpu(), aux.time());
            isRaw = aux.isRaw();
            if (queue == null && aux.size() > 0) {
                absentBytes += aux.size();
                absentRecords++;
            } else if (queue != null && (aux.size() > 0 || aux.isTruncated())) {
                add(queue, aux, from);
            }
        }
        for (TraceRecords.Queue queue : queues) {
            for (TraceRecords.Buffer buffer : queue.buffers()) {
                if (!used.contains(buffer) && buffer.bytes().length() > 0) {
                    TraceBytes bytes = new TraceBytes(buffer.offset());
                    bytes.append(buffer.bytes());
                    TraceRecords.Aux aux =
                            new TraceRecords.Aux(queue.cpu(), -1, 0, buffer.offset(), bytes.size(), isRaw ? 0x100 : 0);
                    parts.add(new Part(queue, aux, 0, bytes, null));
                }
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
            used.add(buffer);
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
        int low = 0;
        int high = buffers.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (buffers.get(middle).offset() <= offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }
}
