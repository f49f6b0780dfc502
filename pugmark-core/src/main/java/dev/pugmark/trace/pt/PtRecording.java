package dev.pugmark.trace.pt;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Timeline;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceBytes;
import dev.pugmark.trace.flow.TraceRecords;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads Intel PT's part of a recording: its configuration, and which of its buffers follow on from one another. */
public final class PtRecording {
    /** The type in AUXTRACE_INFO. */
    public static final int TYPE = 1;

    /** The words of AUXTRACE_INFO, in order. Older recorders write only the first ones. */
    private enum Word {
        PMU_TYPE,
        TIME_SHIFT,
        TIME_MULTIPLIER,
        TIME_ZERO,
        HAS_TIME_ZERO,
        TSC_BIT,
        NO_RETURN_COMPRESSION_BIT,
        SWITCH_EVENTS,
        IS_SNAPSHOT,
        IS_PER_CPU,
        MTC_BIT,
        MTC_PERIOD_BITS,
        TSC_PER_CRYSTAL_NUMERATOR,
        TSC_PER_CRYSTAL_DENOMINATOR,
        CYC_BIT,
        NOMINAL_RATIO,
        FILTER_LENGTH;

        @SuppressWarnings("EnumOrdinal") // The order is the layout.
        long in(Bytes record) {
            int at = 16 + 8 * ordinal();
            return record.contains(at, 8) ? record.i64(at) : 0;
        }
    }

    /** A recorder pads each buffer to a multiple of this. */
    private static final int ALIGNMENT = 8;

    private PtRecording() {}

    public static Trace trace(TraceRecords records, Trace.Depth depth, Timeline timeline) {
        Bytes info = records.info();
        EventAttr attr = attrOf(records);
        boolean hasTimes = (attr.config() & Word.TSC_BIT.in(info)) != 0 && Word.TIME_MULTIPLIER.in(info) != 0;
        PtConfig config =
                configOf(info, attr, records.data().header().features().text(Feature.CPUID));
        boolean isSnapshot = isSnapshot(records);
        PtStream.Ends ends = new PtStream.Ends(isSnapshot, records.isCut());
        List<Trace.Source> streams = new ArrayList<>();
        PathGraphs graphs = new PathGraphs();
        for (TraceRecords.Queue queue : records.queues()) {
            LongFunction<Owner> owners = timeline.ownersOf(queue.cpu(), queue.tid(), attr.is(AttrField.EXCLUDE_KERNEL));
            streams.add(new PtStream(
                    queue.cpu() >= 0 ? "cpu " + queue.cpu() : "thread " + queue.tid(),
                    queue.cpu(),
                    queue.tid(),
                    isSnapshot ? joinSnapshots(queue) : joinBuffers(queue),
                    ends,
                    new PtStream.Setup(config, depth, hasTimes, owners, graphs)));
        }
        if (streams.isEmpty() && ends.isCut()) {
            // No buffer is left, but the gap needs a stream to lie in.
            streams.add(new PtStream(
                    records.data().input().name(),
                    -1,
                    -1,
                    List.of(new PtStream.Segment(new TraceBytes(0), 0, null)),
                    ends,
                    new PtStream.Setup(config, depth, hasTimes, timeline.ownersOf(-1, -1, true), graphs)));
        }
        return new Trace(streams, hasTimes);
    }

    public static boolean isSnapshot(TraceRecords records) {
        return Word.IS_SNAPSHOT.in(records.info()) != 0;
    }

    public static EventAttr attrOf(TraceRecords records) {
        return records.attrOf(Word.PMU_TYPE.in(records.info()), "an Intel PT");
    }

    private static PtConfig configOf(Bytes info, EventAttr attr, @Nullable String cpuid) {
        String[] cpu = (cpuid == null ? "" : cpuid).split("[,-]", -1);
        int radix = cpuid != null && cpuid.contains("-") ? 16 : 10;
        long periodBits = Word.MTC_PERIOD_BITS.in(info);
        return new PtConfig(
                cpu.length > 2 ? (int) number(cpu[1], 10) : 0,
                cpu.length > 2 ? (int) number(cpu[2], radix) : 0,
                (int) Long.compress(attr.config(), periodBits) & 0xf,
                Word.TSC_PER_CRYSTAL_NUMERATOR.in(info),
                Word.TSC_PER_CRYSTAL_DENOMINATOR.in(info),
                nominalRatioOf(info),
                new PtConfig.TimeScale(
                        (int) Word.TIME_SHIFT.in(info) & 63, Word.TIME_MULTIPLIER.in(info), Word.TIME_ZERO.in(info)),
                Word.FILTER_LENGTH.in(info) == 0 ? List.of() : filtersOf(info.string(16 + 8L * Word.values().length)));
    }

    /** Where it was not recorded, it follows from the TSC's frequency, as the bus runs at 100 MHz. */
    private static int nominalRatioOf(Bytes info) {
        double ticksPerNanosecond = Math.scalb(1.0, (int) Word.TIME_SHIFT.in(info) & 63)
                / (double) Math.max(1, Word.TIME_MULTIPLIER.in(info));
        return (int)
                (Word.NOMINAL_RATIO.in(info) != 0 ? Word.NOMINAL_RATIO.in(info) : Math.round(10 * ticksPerNanosecond));
    }

    /** The text is the kernel's, as in "filter 0x1000/0x200@/bin/ls,stop 0x2000/0x10". */
    private static List<PtConfig.Filter> filtersOf(String text) {
        List<PtConfig.Filter> filters = new ArrayList<>();
        Matcher filter = Pattern.compile("filter\\s+0x(\\p{XDigit}+)\\s*/\\s*0x(\\p{XDigit}+)\\s*(?:@\\s*([^\\s,]+))?")
                .matcher(text);
        while (filter.find()) {
            filters.add(new PtConfig.Filter(
                    number(filter.group(1), 16),
                    number(filter.group(2), 16),
                    Objects.requireNonNullElse(filter.group(3), "")));
        }
        return filters;
    }

    private static long number(String text, int radix) {
        try {
            return Long.parseUnsignedLong(text, radix);
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    private static List<PtStream.Segment> joinBuffers(TraceRecords.Queue queue) {
        List<PtStream.Segment> segments = new ArrayList<>();
        List<TraceRecords.Buffer> buffers = queue.buffers();
        TraceBytes joined = new TraceBytes(buffers.getFirst().offset());
        long reference = 0;
        for (int i = 0; i < buffers.size(); i++) {
            TraceRecords.Buffer buffer = buffers.get(i);
            reference = buffer.reference();
            long start = buffer.offset();
            long end = start + buffer.bytes().length();
            long next = i + 1 < buffers.size() ? buffers.get(i + 1).offset() : end;
            end = next < end && end - next < ALIGNMENT && next >= start ? next : end;
            long from = start;
            for (long loss : end > start ? queue.losses().subSet(start, false, end, true) : Set.<Long>of()) {
                joined.append(buffer.bytes().slice(from - start, loss - from));
                segments.add(new PtStream.Segment(joined, reference, "the trace buffer was full"));
                joined = new TraceBytes(loss);
                from = loss;
            }
            // After a loss at the very end there is only the recorder's padding.
            if (from == start || end - from >= ALIGNMENT) {
                joined.append(buffer.bytes().slice(from - start, end - from));
            }
            if (next > end) {
                segments.add(new PtStream.Segment(
                        joined, reference, Numbers.count(next - end, "byte") + " of trace did not reach the file"));
                joined = new TraceBytes(next);
            }
        }
        segments.add(new PtStream.Segment(joined, reference, null));
        return segments;
    }

    /** A snapshot repeats the end of the one before, unless the buffer has been overwritten in between. */
    private static List<PtStream.Segment> joinSnapshots(TraceRecords.Queue queue) {
        List<PtStream.Segment> segments = new ArrayList<>();
        List<TraceRecords.Buffer> buffers = queue.buffers();
        TraceBytes joined = new TraceBytes(buffers.getFirst().offset());
        int from = 0;
        for (int i = 0; i < buffers.size(); i++) {
            Bytes bytes = buffers.get(i).bytes();
            Bytes next = i + 1 < buffers.size() ? buffers.get(i + 1).bytes() : Bytes.EMPTY;
            int nextFrom = findPsb(next, 0);
            int repeatedFrom = findRepeat(bytes, from, next.slice(nextFrom));
            joined.append(bytes.slice(from, repeatedFrom - from));
            from = nextFrom;
            if (repeatedFrom == bytes.length()) {
                boolean isLast = i + 1 == buffers.size();
                segments.add(new PtStream.Segment(
                        joined,
                        buffers.get(i).reference(),
                        isLast ? null : "the trace between two snapshots was overwritten"));
                joined = new TraceBytes(isLast ? 0 : buffers.get(i + 1).offset() + from);
            }
        }
        return segments;
    }

    /** The PSB of {@code earlier} from which on it is the start of {@code later}; its length if there is none. */
    private static int findRepeat(Bytes earlier, int from, Bytes later) {
        for (int at = findPsb(earlier, from);
                at < earlier.length();
                at = findPsb(earlier, at + PacketReader.PSB_SIZE)) {
            int length = earlier.length() - at;
            int same = earlier.slice(at).asBuffer().mismatch(later.asBuffer());
            if (same < 0 || (same > PacketReader.PSB_SIZE && length - same < ALIGNMENT)) {
                return at;
            }
        }
        return earlier.length();
    }

    private static int findPsb(Bytes bytes, int from) {
        TraceBytes whole = new TraceBytes(0);
        whole.append(bytes);
        return (int) PtStream.findPsb(whole, from);
    }
}
