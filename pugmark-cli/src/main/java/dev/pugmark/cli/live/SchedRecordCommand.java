package dev.pugmark.cli.live;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.RunsProgram;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.recording.records.SampleType;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code pugmark sched record}. */
@Command(description = "Records the scheduler's switches, wake-ups and migrations on all CPUs.")
public final class SchedRecordCommand implements RunsProgram {
    private static final String EVENTS = "sched:sched_switch,sched:sched_stat_runtime,sched:sched_process_fork,"
            + "sched:sched_wakeup_new,sched:sched_migrate_task,sched:sched_waking";

    @Mixin
    RecordingFlags flags;

    @Override
    public int run(Console console) {
        flags.scope.events.addFirst(EVENTS);
        flags.scope.allCpus = true;
        RecordOptions options = flags.options(console, List.of(), List.of(), EVENTS);
        Failures.refuseIf(
                options.frequency != 0 || options.period > 1,
                "sched record needs every switch, so it takes no -F or -c; give another event its own rate, as in"
                        + " -e cpu-clock/freq=99/");
        options.sampleFields |= SampleType.CPU | SampleType.PERIOD;
        return flags.record(options, console);
    }
}
