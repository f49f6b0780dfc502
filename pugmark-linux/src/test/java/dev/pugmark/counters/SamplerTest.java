package dev.pugmark.counters;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.linux.Live;
import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.sys.Kernel;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class SamplerTest {
    @BeforeAll
    static void needsTheKernel() {
        Live.requirePerfEvents();
    }

    @Test
    void everyFaultReachesTheCallbackWithItsAddressAndTime() {
        List<EventSample> samples = new ArrayList<>();
        long from = System.nanoTime();
        long start;
        try (var sampler = Sampler.of("minor-faults")
                .period(1)
                .dataAddresses()
                .callchains()
                .start(samples::add)) {
            start = Live.touchPages(500);
            assertThat(sampler.counters().read().get(0).value()).isGreaterThanOrEqualTo(500);
        }
        long to = System.nanoTime();
        assertThat(samples)
                .extracting(sample -> sample.dataAddress().orElse(0))
                .containsSubsequence(LongStream.range(0, 500)
                        .map(page -> start + page * Kernel.real().pageSize())
                        .boxed()
                        .toList());
        int self = Subject.currentThreadId();
        assertThat(samples)
                .allMatch(sample -> sample.tid() == self
                        && sample.time() > from
                        && sample.time() < to
                        && sample.physicalAddress().isEmpty()
                        && sample.callchain().getFirst() == sample.ip());
    }

    @Test
    void aSlowCallbackLosesSamplesAndTheyAreCounted() {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        AtomicLong delivered = new AtomicLong();
        Sampler sampler = Sampler.of("minor-faults").period(1).ringPages(1).start(_ -> {
            gate.join();
            delivered.incrementAndGet();
        });
        Live.touchPages(5000);
        sampler.counters().pause();
        long faults = sampler.counters().read().get(0).value();
        gate.complete(null);
        sampler.close();
        assertThat(sampler.lost()).isPositive().isEqualTo(faults - delivered.get());
    }

    @Test
    void aWholeProcessIsSampledButForTheCallbacksThread() {
        Set<Integer> sampled = new HashSet<>();
        AtomicInteger callbackThread = new AtomicInteger();
        Sampler sampler = Sampler.of("minor-faults")
                .period(1)
                .subject(Subject.thisProcess())
                .start(sample -> {
                    callbackThread.set(Subject.currentThreadId());
                    Live.touchPages(1);
                    sampled.add(sample.tid());
                });
        int worker = CompletableFuture.supplyAsync(
                        () -> {
                            Live.touchPages(100);
                            return Subject.currentThreadId();
                        },
                        task -> new Thread(task).start())
                .join();
        sampler.close();
        assertThat(sampled).contains(worker).doesNotContain(callbackThread.get());
    }

    @Test
    void theCallbacksExceptionComesOutOfClose() {
        Sampler sampler = Sampler.of("minor-faults").period(1).start(_ -> {
            throw new ArithmeticException("mine");
        });
        Live.touchPages(10);
        assertThatThrownBy(sampler::close).hasMessage("mine");
    }

    @Test
    void theCountOfAnInheritedSubjectIsExactOnAnyNumberOfCpus() {
        for (Subject subject : List.of(Subject.thisThread().withChildren(), Subject.thisProcess())) {
            AtomicLong samples = new AtomicLong();
            Sampler sampler =
                    Sampler.of("minor-faults").subject(subject).period(1).start(_ -> samples.incrementAndGet());
            Live.touchPages(2000);
            sampler.counters().pause();
            Count count = sampler.counters().read().get(0);
            sampler.close();
            assertThat(count.isEstimate()).isFalse();
            assertThat(count.value()).isEqualTo(samples.get() + sampler.lost());
        }
    }

    @Test
    void aThreadsHardwareEventIsEnabledOnceForAllCpus() {
        SimulatedKernel kernel = new SimulatedKernel();
        kernel.onOpen = event -> {
            event.value = 5;
            event.enabled = 1_000_000;
            event.running = 10;
        };
        try (Sampler sampler = kernel.under(() -> Sampler.of("cycles")
                .subject(Subject.thisThread().withChildren())
                .ringPages(1)
                .start(_ -> {}))) {
            long cpus = kernel.open().size();
            assertThat(sampler.counters().read().get(0))
                    .usingRecursiveComparison()
                    .isEqualTo(new Count("cycles", 5 * cpus, 1_000_000, 10 * cpus));
        }
    }

    @Test
    void closingOnAnInterruptedThreadStillDeliversEverySample() {
        AtomicLong samples = new AtomicLong();
        Sampler sampler = Sampler.of("minor-faults").period(1).start(_ -> {
            LockSupport.parkNanos(100_000);
            samples.incrementAndGet();
        });
        Live.touchPages(500);
        Thread.currentThread().interrupt();
        sampler.close();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(samples.get()).isGreaterThanOrEqualTo(500);
    }

    @Test
    void theEventsOwnPeriodHoldsUnlessTheBuilderSetsOne() {
        assertThat(periods(Sampler.of("minor-faults/period=100/"))).containsExactly(100L);
        assertThat(periods(Sampler.of("minor-faults/period=100/").period(7))).containsExactly(7L);
    }

    @Test
    void closingTheCountersFirstEndsTheSamplerInGoodOrder() {
        AtomicLong samples = new AtomicLong();
        try (Sampler sampler = Sampler.of("minor-faults").period(1).start(_ -> samples.incrementAndGet())) {
            Live.touchPages(500);
            sampler.counters().close();
            assertThat(samples.get()).isGreaterThanOrEqualTo(500);
        }
    }

    @Test
    void aSamplerThatNothingRefersToIsNotCollected() {
        var counters =
                new WeakReference<>(Sampler.of("minor-faults").start(_ -> {}).counters());
        System.gc();
        try (Counters kept = counters.get()) {
            assertThat(kept).isNotNull();
        }
    }

    private static Set<Long> periods(Sampler.Builder builder) {
        Set<Long> periods = new HashSet<>();
        Sampler sampler = builder.start(sample -> periods.add(sample.period()));
        Live.touchPages(500);
        sampler.close();
        return periods;
    }
}
