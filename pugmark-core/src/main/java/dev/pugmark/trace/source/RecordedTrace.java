package dev.pugmark.trace.source;

import dev.pugmark.PugmarkException;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.trace.coresight.CsEtmRecording;
import dev.pugmark.trace.flow.CodeStore;
import dev.pugmark.trace.flow.GivenImage;
import dev.pugmark.trace.flow.Timeline;
import dev.pugmark.trace.flow.TraceKind;
import dev.pugmark.trace.flow.TraceRecords;
import dev.pugmark.trace.kernel.TraceInput;
import dev.pugmark.trace.pt.PtKind;
import java.util.List;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The hardware trace of an input, gathered from its records as a pass goes by. */
public final class RecordedTrace implements MachineListener {
    private static final List<TraceKind> KINDS = List.of(new PtKind(), new CsEtmRecording());

    private final Images images;
    private final TraceRecords records;
    private final TraceInput input;

    /** Subscribes to the machine. */
    public RecordedTrace(PerfData data, Images images, Machine machine, List<GivenImage> given) {
        this.images = images;
        records = new TraceRecords(data);
        BareTraces bare = new BareTraces(images, machine, given);
        if (data.input().bare() != null) {
            input = bare.open(data.input());
            return;
        }
        CodeStore store = bare.storeOf(_ -> OptionalLong.empty());
        Timeline timeline = new Timeline(machine, store);
        machine.subscribe(this);
        machine.subscribe(timeline);
        input = new TraceInput(images, store, depth -> kind().trace(records, depth, timeline), timeline);
    }

    /** Whether a record announces a trace that can be decoded. */
    public static boolean isAnnouncedBy(RawRecord record) {
        return record.type == RecordType.AUXTRACE_INFO
                && kindOf(record.content().i32(8)) != null;
    }

    @Override
    public void recorded(RawRecord record, long time) {
        records.take(record);
    }

    /** After the last record. */
    public TraceInput input() {
        return input;
    }

    /** Fails if the records speak of trace bytes that the input does not hold. */
    public void requireAnnouncedBytes() {
        records.requireAnnouncedBytes();
    }

    /** Of the event that was traced. */
    public EventAttr attr() {
        return images.data().input().bare() != null ? EventAttr.ZERO : kind().attrOf(records);
    }

    private TraceKind kind() {
        String name = images.data().input().name();
        if (records.type() == 0) {
            throw new PugmarkException(
                    name
                            + " has no hardware trace. Record one with -e intel_pt//u or -e cs_etm//u; for samples, use pugmark report or script");
        }
        TraceKind kind = kindOf(records.type());
        if (kind == null) {
            StringJoiner known = new StringJoiner(" and ");
            KINDS.forEach(other -> known.add(other.name() + " (type " + other.type() + ")"));
            throw new PugmarkException(name + " has a hardware trace of type " + records.type() + ", and only " + known
                    + " can be decoded");
        }
        return kind;
    }

    private static @Nullable TraceKind kindOf(int type) {
        for (TraceKind kind : KINDS) {
            if (kind.type() == type) {
                return kind;
            }
        }
        return null;
    }
}
