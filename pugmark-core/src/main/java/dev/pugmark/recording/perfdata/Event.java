package dev.pugmark.recording.perfdata;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.CoreEvent;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleType;
import org.jspecify.annotations.Nullable;

/** One event of a recording. */
public final class Event {
    private static final int CPU_CLOCK = 0;
    private static final int TASK_CLOCK = 1;
    private static final int INSTRUCTIONS = 1;

    /** What the period of a sample is a number of. Every view adds periods up in one way, whichever it is. */
    public enum Unit {
        EVENTS,
        NANOSECONDS,
        INSTRUCTIONS
    }

    private final int index;
    private final EventAttr attr;
    private SampleLayout layout;
    private final long[] ids;
    private volatile String name;
    private volatile @Nullable CoreEvent core;
    private boolean namedByRecorder;
    boolean isDecoded;

    Event(int index, EventAttr attr, long[] ids) {
        this.index = index;
        this.attr = attr;
        this.layout = SampleLayout.of(attr);
        this.ids = ids;
        this.name = EventNames.of(attr);
        this.core = CoreEvent.of(name, attr);
    }

    /** Its place in {@link Events#list}. */
    public int index() {
        return index;
    }

    public EventAttr attr() {
        return attr;
    }

    public SampleLayout layout() {
        return layout;
    }

    public long[] ids() {
        return ids.clone();
    }

    public String name() {
        return name;
    }

    /** Null unless it is of one kind of core. */
    public @Nullable CoreEvent core() {
        return core;
    }

    /** An event that stands for this one and its like on the other kinds of core. It is in no list of the header. */
    public Event onAllCores(String commonName) {
        Event joined = new Event(index, CoreEvent.onAnyKind(attr), ids);
        joined.rename(commonName);
        return joined;
    }

    /** The event that only carries side-band records. */
    public boolean isDummy() {
        return attr.type() == EventAttr.TYPE_SOFTWARE && attr.config() == EventNames.DUMMY;
    }

    /** Whether its samples are made from a hardware trace. */
    public boolean isDecoded() {
        return isDecoded;
    }

    /** What its periods count. */
    public Unit unit() {
        if (attr.type() == EventAttr.TYPE_SOFTWARE && (attr.config() == CPU_CLOCK || attr.config() == TASK_CLOCK)) {
            return Unit.NANOSECONDS;
        }
        return attr.type() == EventAttr.TYPE_HARDWARE && (int) attr.config() == INSTRUCTIONS
                ? Unit.INSTRUCTIONS
                : Unit.EVENTS;
    }

    public boolean isTracepoint() {
        return attr.type() == EventAttr.TYPE_TRACEPOINT;
    }

    /** Before any sample is read. */
    void expectBranchCounters() {
        layout = SampleLayout.of(
                attr.with(AttrField.BRANCH_SAMPLE_TYPE, layout.branchSampleType() | SampleType.BRANCH_COUNTERS));
    }

    void rename(String recorded) {
        if (!recorded.isEmpty()) {
            name = recorded;
            core = CoreEvent.of(name, attr);
            namedByRecorder = true;
        }
    }

    void renameUnlessNamed(String fallback) {
        if (!namedByRecorder) {
            name = fallback;
        }
    }
}
