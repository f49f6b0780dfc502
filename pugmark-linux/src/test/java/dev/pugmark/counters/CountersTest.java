package dev.pugmark.counters;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.Live;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class CountersTest {
    private static final int PAGES = 2000;

    @BeforeAll
    static void warmUp() {
        Live.requirePerfEvents();
        Live.touchPages(PAGES);
    }

    private static void faultOnNewThread() {
        CompletableFuture.runAsync(() -> Live.touchPages(PAGES), task -> new Thread(task).start())
                .join();
    }

    private static long faults(Counters counters, Runnable work) {
        return counters.measure(work).get("minor-faults").value();
    }

    @Test
    void countsTheCallingThreadAlone() {
        try (var counters = Counters.open("{minor-faults,task-clock}")) {
            Counts counts = counters.measure(() -> Live.touchPages(PAGES));
            assertThat(counts.get("minor-faults").value()).isCloseTo(PAGES, withinPercentage(2));
            assertThat(counts.get(1).value()).isCloseTo(counts.get(1).runningNanos(), withinPercentage(10));
            assertThat(counts).noneMatch(Count::isEstimate);
            assertThat(counts.ratio("task-clock", "minor-faults")).isPresent();
            assertThat(faults(counters, CountersTest::faultOnNewThread)).isLessThan(PAGES / 4);
            assertThat(counters.readPath())
                    .usingRecursiveComparison()
                    .isEqualTo(new ReadPath(false, "software events have no hardware counter"));
        }
    }

    @Test
    void countsChildrenAndWholeProcesses() {
        for (Subject subject : List.of(Subject.thisThread().withChildren(), Subject.thisProcess())) {
            try (var counters = Counters.open(subject, "minor-faults")) {
                assertThat(faults(counters, CountersTest::faultOnNewThread)).isGreaterThanOrEqualTo(PAGES);
            }
        }
    }

    @Test
    void countsAnotherThread() {
        try (ExecutorService other = Executors.newSingleThreadExecutor();
                var counters = Counters.open(
                        Subject.thread(CompletableFuture.supplyAsync(Subject::currentThreadId, other)
                                .join()),
                        "minor-faults")) {
            assertThat(faults(counters, () -> Live.touchPages(PAGES))).isLessThan(PAGES / 4);
            assertThat(faults(
                            counters,
                            () -> CompletableFuture.runAsync(() -> Live.touchPages(PAGES), other)
                                    .join()))
                    .isGreaterThanOrEqualTo(PAGES);
        }
    }

    @Test
    void aPauseCountsNothing() {
        try (var counters = Counters.open("minor-faults")) {
            counters.pause();
            assertThat(faults(counters, () -> Live.touchPages(PAGES))).isZero();
            counters.resume();
            assertThat(faults(counters, () -> Live.touchPages(PAGES))).isGreaterThanOrEqualTo(PAGES);
        }
    }

    @Test
    void aBreakpointCountsEachWrite() {
        MemorySegment word = Arena.ofAuto().allocate(JAVA_LONG);
        try (var counters = Counters.open("mem:" + word.address() + "/8:w:u")) {
            for (long i = 0; i < 16; i++) {
                JAVA_LONG.varHandle().setVolatile(word, 0L, i);
            }
            assertThat(counters.read().get(0).value()).isEqualTo(16);
        }
    }

    @Test
    void aVirtualThreadIsRefused() {
        assertThatThrownBy(() -> CompletableFuture.runAsync(
                                () -> Counters.open("task-clock").close(), Thread::startVirtualThread)
                        .join())
                .hasMessageContaining("a virtual thread cannot be counted");
    }

    @Test
    void nothingLeaksAndUseAfterCloseThrows() throws IOException {
        long before = Live.heldResources();
        Counters counters = Counters.open(Subject.thisProcess(), "task-clock", "{minor-faults,major-faults}");
        Sampler sampler = Sampler.of("cpu-clock").start(_ -> {});
        assertThat(Live.heldResources()).isGreaterThan(before);
        counters.close();
        counters.close();
        sampler.close();
        assertThatThrownBy(() -> Counters.open("task-clock", "software/config=999/"))
                .isInstanceOf(PugmarkException.class);
        assertThatThrownBy(() -> Sampler.of("cpu-clock").ringPages(3).start(_ -> {}))
                .hasMessageContaining("power of two");
        assertThat(Live.heldResources()).isEqualTo(before);
        assertThatThrownBy(counters::read).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(counters::resume).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(sampler.counters()::read).isInstanceOf(IllegalStateException.class);
    }

    /** No CI machine is promised a PMU, so this skips there too; the arm64 guest runs the same check. */
    @Test
    void userModeReadsAgreeWithSystemCallsOnRealHardware() {
        String obstacle = HardwareCheck.obstacle();
        if (obstacle != null) {
            System.err.println("skipped: " + obstacle);
            org.junit.jupiter.api.Assumptions.abort(obstacle);
        }
        assertThat(HardwareCheck.worstDisagreement("cycles:u", true)).isLessThan(0.01);
        assertThat(HardwareCheck.worstDisagreement("instructions:u", true)).isLessThan(0.01);
    }
}
