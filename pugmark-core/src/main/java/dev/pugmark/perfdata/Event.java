package dev.pugmark.perfdata;

import dev.pugmark.records.AttrField;
import dev.pugmark.records.EventAttr;
import dev.pugmark.records.EventNames;
import dev.pugmark.records.SampleLayout;
import dev.pugmark.records.SampleType;

/** One event of a recording. */
public final class Event {
    private final int index;
    private final EventAttr attr;
    private SampleLayout layout;
    private final long[] ids;
    private volatile String name;
    private boolean namedByRecorder;

    Event(int index, EventAttr attr, long[] ids) {
        this.index = index;
        this.attr = attr;
        this.layout = SampleLayout.of(attr);
        this.ids = ids;
        this.name = EventNames.of(attr);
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

    /** The event that only carries side-band records. */
    public boolean isDummy() {
        return attr.type() == EventAttr.TYPE_SOFTWARE && attr.config() == EventNames.DUMMY;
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
            namedByRecorder = true;
        }
    }

    void renameUnlessNamed(String fallback) {
        if (!namedByRecorder) {
            name = fallback;
        }
    }
}
