package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.SampleType;

/** Arm's Statistical Profiling Extension. */
final class ArmSpe implements TraceSource {
    private static final int AUXTRACE_KIND = 4;
    private static final long USUAL_PERIOD = 4096;

    @Override
    public boolean handles(String pmu) {
        return pmu.startsWith("arm_spe");
    }

    @Override
    public EventSpec configure(EventSpec plain, Pmu pmu, RecordOptions options) {
        if (options.frequency != 0 || plain.attr().is(AttrField.FREQ)) {
            throw new PugmarkException("SPE samples one operation in N and has no frequency; use -c N");
        }
        long shortest = KernelFiles.number(pmu.folder() + "/caps/min_interval", 0);
        EventSpec event = plain.isSampling()
                ? plain
                : plain.with(
                        AttrField.SAMPLE_PERIOD,
                        options.period != 0 ? options.period : Math.max(shortest, USUAL_PERIOD));
        // Without times, no sample could be matched with the mappings of its moment.
        event = pmu.set(event, "ts_enable", 1).plus(AttrField.SAMPLE_TYPE, SampleType.DATA_SRC);
        if ((options.sampleFields & SampleType.PHYS_ADDR) != 0) {
            event = pmu.set(event, "pa_enable", 1);
        }
        boolean physical =
                pmu.set(event, "pa_enable", 1).attr().config() == event.attr().config();
        return event.plus(
                AttrField.SAMPLE_TYPE,
                (physical ? SampleType.PHYS_ADDR : 0) | (options.sampleFields & SampleType.ADDR));
    }

    /** The first version of the description, which every perf reads; the core's model is in the header. */
    @Override
    public void describe(EventSpec event, Setting setting, Encoder out) {
        out.u32(AUXTRACE_KIND).u32(0).u64(event.attr().type()).u64(setting.perCpu() ? 1 : 0);
    }
}
