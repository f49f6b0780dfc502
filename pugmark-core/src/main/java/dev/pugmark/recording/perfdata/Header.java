package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What a recording says of itself. A file has all of it from the start; a pipe's grows as its records are read. */
public final class Header {
    private static final int UPDATE_NAME = 2;
    private static final int CLOCK_MONOTONIC = 1;
    private static final int LARGEST_SPLIT_RECORD = 32 << 20;

    private final Events events = new Events();
    private final Features features;
    private final RecorderNotes notes = new RecorderNotes();
    private final List<BuildIdEntry> buildIds = new ArrayList<>();
    private final Map<String, BuildId> buildIdsByPath = new ConcurrentHashMap<>();
    private volatile Map<Long, Tracepoint> tracepoints = Map.of();
    private volatile @Nullable Bytes kallsyms;
    private volatile @Nullable MemoryNodes memoryNodes;
    private final ByteArrayOutputStream splitRecord = new ByteArrayOutputStream();

    Header(Findings findings) {
        features = new Features(findings);
    }

    public Events events() {
        return events;
    }

    public Features features() {
        return features;
    }

    public RecorderNotes notes() {
        return notes;
    }

    public List<BuildIdEntry> buildIds() {
        return Collections.unmodifiableList(buildIds);
    }

    public @Nullable BuildId buildIdOf(String path) {
        return buildIdsByPath.get(path);
    }

    public @Nullable Tracepoint tracepointOf(Event event) {
        return event.isTracepoint() ? tracepoints.get(event.attr().config()) : null;
    }

    /** The copy of {@code /proc/kallsyms} that simpleperf can put in a recording. */
    public @Nullable Bytes kallsyms() {
        return kallsyms;
    }

    /** The JIT maps and jitdumps that our recorder kept, by the path that they had. */
    public Map<String, Bytes> keptFiles() {
        Map<String, Bytes> files = new LinkedHashMap<>();
        features.readList(Feature.KEPT_FILES, in -> Map.entry(Features.string(in), in.slice(in.i64())))
                .forEach(file -> files.put(file.getKey(), file.getValue()));
        return files;
    }

    public MemoryNodes memoryNodes() {
        MemoryNodes known = memoryNodes;
        if (known == null) {
            known = MemoryNodes.of(features);
            memoryNodes = known;
        }
        return known;
    }

    public boolean usesMonotonicClock() {
        EventAttr attr = events.list().isEmpty()
                ? EventAttr.ZERO
                : events.list().getFirst().attr();
        return attr.is(AttrField.USE_CLOCKID) && attr.get(AttrField.CLOCKID) == CLOCK_MONOTONIC;
    }

    void addFeature(int feature, Bytes content) {
        features.put(feature, content);
        switch (feature) {
            case Feature.BUILD_ID ->
                features.read(feature, Header::readBuildIds, List.<BuildIdEntry>of())
                        .forEach(this::addBuildId);
            case Feature.EVENT_DESC -> nameEvents(features.read(feature, Header::readEventNames, List.of()));
            case Feature.GROUP_DESC ->
                features.readList(feature, this::readGroup).forEach(Header::shareBranchCounters);
            case Feature.SIMPLEPERF_META_INFO -> nameSimpleperfTracepoints();
            case Feature.TRACING_DATA -> {
                tracepoints = features.read(feature, TracingData::read, Map.of());
                events.list().forEach(this::nameTracepoint);
            }
            default -> {}
        }
    }

    /** Takes in a record that a tool wrote, if it is part of the header. */
    void absorb(Bytes record, Bytes payload) {
        switch (record.i32(0)) {
            case RecordType.ATTR -> addAttr(record);
            case RecordType.BUILD_ID -> addBuildId(BuildIdEntry.read(record));
            case RecordType.TRACING_DATA ->
                addFeature(
                        Feature.TRACING_DATA, holdsItsTracingData(record) ? record.slice(12, record.u32(8)) : payload);
            case RecordType.FEATURE -> {
                long feature = record.i64(8);
                // The last of these is empty, and only marks the end.
                if (feature > 0 && feature < Feature.LIMIT && record.length() > 16) {
                    addFeature((int) feature, record.slice(16));
                }
            }
            case RecordType.EVENT_TYPE -> nameByConfig(record.slice(8));
            case RecordType.EVENT_UPDATE -> {
                notes.absorb(record);
                Event event = events.withId(record.i64(16));
                if (event != null && record.i64(8) == UPDATE_NAME) {
                    event.rename(record.string(24));
                }
            }
            default -> absorbSimpleperf(record);
        }
    }

    /** perf puts the data after its record; simpleperf once put it inside. */
    static boolean holdsItsTracingData(Bytes record) {
        return record.length() > 16;
    }

    /** An entry of the table that named tracepoints before there was EVENT_DESC. */
    void nameByConfig(Bytes entry) {
        for (Event event : events.list()) {
            if (event.isTracepoint() && event.attr().config() == entry.i64(0)) {
                event.renameUnlessNamed(entry.string(8));
            }
        }
    }

    private void absorbSimpleperf(Bytes record) {
        Cursor in = record.cursor(RecordType.HEADER_SIZE);
        switch (record.i32(0)) {
            case RecordType.SIMPLEPERF_TRACING_DATA -> addFeature(Feature.TRACING_DATA, in.slice(in.u32()));
            case RecordType.SIMPLEPERF_KERNEL_SYMBOL -> kallsyms = in.slice(in.u32());
            case RecordType.SIMPLEPERF_EVENT_ID -> {
                for (int left = in.checkedCount(in.i64(), 16); left > 0; left--) {
                    events.addId(in.i64(), in.i64());
                }
            }
            case RecordType.SIMPLEPERF_SPLIT -> {
                if (in.remaining() > LARGEST_SPLIT_RECORD - splitRecord.size()) {
                    throw record.damaged(0, "a split record is over the limit of 32 MiB");
                }
                splitRecord.writeBytes(record.toArray(in.position(), in.remaining()));
            }
            case RecordType.SIMPLEPERF_SPLIT_END -> {
                Bytes whole =
                        Bytes.copyOf(splitRecord.toByteArray(), record.order(), record.origin() + " (a split record)");
                splitRecord.reset();
                absorbSimpleperf(whole);
            }
            default -> {}
        }
    }

    private void addAttr(Bytes record) {
        Cursor in = record.cursor(RecordType.HEADER_SIZE);
        EventAttr attr = EventAttr.read(in.slice(Math.max(record.u32(12), EventAttr.MINIMUM_SIZE)));
        long[] ids = readIds(in, in.remaining() / 8);
        if (!events.extend(attr, ids)) {
            nameTracepoint(events.add(attr, ids));
        }
    }

    static long[] readIds(Cursor in, long count) {
        HeapLimit.EVENT_IDS.check(
                in.checkedCount(count, 8), in.bytes().origin(), in.bytes().base());
        long[] ids = new long[(int) count];
        for (int i = 0; i < ids.length; i++) {
            ids[i] = in.i64();
        }
        return ids;
    }

    private void nameTracepoint(Event event) {
        Tracepoint tracepoint = tracepointOf(event);
        if (tracepoint != null) {
            event.renameUnlessNamed(tracepoint.system() + ":" + tracepoint.name());
        }
    }

    private void addBuildId(BuildIdEntry entry) {
        if (entry.id().hex().chars().anyMatch(digit -> digit != '0')) {
            HeapLimit.IMAGES.check(buildIds.size());
            buildIds.add(entry);
            buildIdsByPath.put(entry.path(), entry.id());
        }
    }

    private static List<BuildIdEntry> readBuildIds(Cursor in) {
        List<BuildIdEntry> entries = new ArrayList<>();
        while (in.remaining() > 0) {
            HeapLimit.IMAGES.check(entries.size());
            entries.add(BuildIdEntry.read(in.slice(in.bytes().u16(in.position() + 6))));
        }
        return entries;
    }

    private List<Event> readGroup(Cursor in) {
        Features.string(in); // Its name.
        long leader = in.u32();
        long end = leader + in.u32();
        List<Event> all = events.list();
        return end <= all.size() ? all.subList((int) leader, (int) end) : List.of();
    }

    /** If any event of a group asks for branch counters, the kernel puts them in the samples of all. */
    private static void shareBranchCounters(List<Event> group) {
        boolean isAsked = false;
        for (Event event : group) {
            isAsked |= (event.layout().branchSampleType() & SampleType.BRANCH_COUNTERS) != 0;
        }
        for (int i = 0; isAsked && i < group.size(); i++) {
            group.get(i).expectBranchCounters();
        }
    }

    private record Description(String name, @Nullable Long firstId) {}

    private static List<Description> readEventNames(Cursor in) {
        int count = in.checkedCount(in.u32(), 8);
        long attrSize = in.u32();
        List<Description> descriptions = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            in.skip(attrSize);
            long idCount = in.u32();
            String name = Features.string(in);
            long[] ids = readIds(in, idCount);
            descriptions.add(new Description(name, ids.length == 0 ? null : ids[0]));
        }
        return descriptions;
    }

    private void nameEvents(List<Description> descriptions) {
        for (int i = 0; i < descriptions.size(); i++) {
            Long id = descriptions.get(i).firstId();
            Event event = id != null
                    ? events.withId(id)
                    : i < events.list().size() ? events.list().get(i) : null;
            if (event != null) {
                event.rename(descriptions.get(i).name());
            }
        }
    }

    /** simpleperf lists a line {@code name,type,config} for each event. For a tracepoint that can be its only name. */
    private void nameSimpleperfTracepoints() {
        for (String line :
                features.simpleperfFacts().getOrDefault("event_type_info", "").split("\n", -1)) {
            for (Event event : events.list()) {
                String suffix =
                        "," + EventAttr.TYPE_TRACEPOINT + "," + event.attr().config();
                if (event.isTracepoint() && line.endsWith(suffix)) {
                    event.renameUnlessNamed(line.substring(0, line.length() - suffix.length()));
                }
            }
        }
    }
}
