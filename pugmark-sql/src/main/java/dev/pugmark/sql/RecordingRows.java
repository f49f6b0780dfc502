package dev.pugmark.sql;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.RecordedCommand;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.trace.samples.Itrace;
import org.jspecify.annotations.Nullable;

/** The table {@code recordings}: one row, from the header. */
final class RecordingRows {
    static final Columns<RecordingRows> COLUMNS = new Columns<RecordingRows>()
            .add("path", Type.TEXT, (row, out) -> out.set(row.place))
            .add("host", Type.TEXT, (row, out) -> out.set(row.features.text(Feature.HOSTNAME)))
            .add("kernel", Type.TEXT, (row, out) -> out.set(row.features.text(Feature.OSRELEASE)))
            .add("arch", Type.TEXT, (row, out) -> out.set(row.features.text(Feature.ARCH)))
            .add("cpu_model", Type.TEXT, (row, out) -> out.set(row.cpuModel()))
            .add("cpus", Type.INTEGER, (row, out) -> out.setUnless(0, row.onlineCpus()))
            .add("command", Type.TEXT, (row, out) -> out.set(row.command()))
            .add("recorder_version", Type.TEXT, (row, out) -> out.set(row.features.text(Feature.VERSION)))
            .add("lost_samples", Type.BIGINT, (row, out) -> out.set(row.lost))
            .add("is_cut", Type.BOOLEAN, (row, out) -> out.set(row.isCut));

    private final String place;
    private final Features features;
    private final boolean withArguments;
    private final long lost;
    private final boolean isCut;

    private RecordingRows(Source source, PerfData data, long lost) {
        place = source.place();
        withArguments = source.showsArguments();
        this.lost = lost;
        features = data.header().features();
        isCut = data.findings().has(FindingKind.INPUT_CUT);
    }

    static Outcome read(Reading reading) {
        try (OpenRecording recording = reading.open()) {
            PerfData data = recording.data();
            long lost = 0;
            if (reading.wantsAny("lost_samples", "is_cut")) {
                lost = recording
                        .pass(reading.options.with(Itrace.OFF))
                        .count()
                        .losses()
                        .lost();
            } else {
                data.wholeHeader();
            }
            RowWriter<RecordingRows> writer = reading.writer(COLUMNS, reading.sink);
            writer.add(new RecordingRows(reading.source, data, lost));
            writer.flush();
            return Outcome.of(data);
        }
    }

    /** Arm kernels give no description, only the id register. */
    private @Nullable String cpuModel() {
        String description = features.text(Feature.CPUDESC);
        return description != null && !description.isEmpty() ? description : features.text(Feature.CPUID);
    }

    private int onlineCpus() {
        return features.read(Feature.NRCPUS, in -> in.bytes().i32(4), 0);
    }

    private @Nullable String command() {
        return features.has(Feature.CMDLINE) ? new RecordedCommand(features.commandLine()).line(withArguments) : null;
    }
}
