package dev.pugmark.pass;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordSorter;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.TimeConversion;
import dev.pugmark.trace.spe.SpeSamples;
import org.jspecify.annotations.Nullable;

/** Gives a recording's SPE data to its decoder, and finds the thread of each sample that comes back. */
final class SpeFeed {
    private final PerfData data;
    private final RecordSorter records;
    private final Machine machine;

    private @Nullable TimeConversion clock;
    private @Nullable SpeSamples samples;

    SpeFeed(PerfData data, RecordSorter records, Machine machine) {
        this.data = data;
        this.records = records;
        this.machine = machine;
    }

    /** Takes any record but a sample. */
    void take(RawRecord record) {
        if (record.type == RecordType.TIME_CONV) {
            clock = TimeConversion.read(record.content());
            if (samples != null) {
                samples.setClock(clock);
            }
        } else if (samples == null) {
            if (record.type == RecordType.AUXTRACE_INFO && record.content().i32(8) == SpeSamples.AUXTRACE_TYPE) {
                samples = new SpeSamples(data, records, record.content(), clock);
            }
        } else if (record.type == RecordType.AUXTRACE) {
            samples.decode(record.content(), record.payload());
        } else if (record.type == RecordType.AUX) {
            samples.noteLosses(record.content().i64(24));
        }
    }

    Task taskOf(SampleReader sample) {
        int tid = sample.tid != -1 ? sample.tid : machine.scheduler().threadOn(sample.cpu);
        if (tid == -1) {
            data.findings()
                    .add(FindingKind.FIELD_ABSENT
                            .about("SPE", "some SPE records have no known thread")
                            .remedy(". Record with --switch-events, or on a kernel with CONFIG_PID_IN_CONTEXTIDR"));
        }
        return machine.task(-1, tid, sample.mode());
    }

    void finish() {
        if (samples != null) {
            samples.finish();
        }
    }
}
