package dev.pugmark.jmh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.Diagnosis;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.testkit.Prerequisites;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

class CounterProfilerTest {
    @BeforeAll
    static void needsTheKernel() {
        Prerequisites.require(
                System.getProperty("os.name").equals("Linux")
                        && Diagnosis.probe(Kernel.real(), EventSpec.dummy(), Target.CALLER) == 0,
                "perf_event_open is not allowed here");
    }

    @Test
    void reportsTheFaultsOfEachOperationInTheMeasuredIterations() throws RunnerException {
        System.setProperty("jmh.ignoreLock", "true");
        RunResult run = new Runner(new OptionsBuilder()
                        .include(FaultingBenchmark.class.getName())
                        .forks(1)
                        .warmupIterations(2)
                        .warmupTime(TimeValue.milliseconds(400))
                        .measurementIterations(3)
                        .measurementTime(TimeValue.milliseconds(300))
                        .addProfiler(CounterProfiler.class, "events=page-faults,task-clock")
                        .verbosity(VerboseMode.SILENT)
                        .shouldFailOnError(true)
                        .build())
                .runSingle();
        assertThat(run.getSecondaryResults().get("page-faults").getScore())
                .isCloseTo(FaultingBenchmark.FAULTS, withinPercentage(3));
        assertThat(run.getSecondaryResults().get("page-faults").getSampleCount())
                .isEqualTo(3);
        assertThat(run.getSecondaryResults().get("task-clock").getScoreUnit()).isEqualTo("ns/op");
    }

    @Test
    void aBadEventIsRefusedBeforeTheRun() {
        assertThatThrownBy(() -> new CounterProfiler("events=page-fualts"))
                .isInstanceOf(ProfilerException.class)
                .hasMessageContaining("did you mean page-faults");
    }
}
