package dev.pugmark.counters;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.testkit.Prerequisites;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The mapped page's protocol, against a simulated PMU. */
class UserModeReadTest {
    private static final long DIRECT = ControlPage.CAN_READ_COUNTER | ControlPage.HAS_TIME;

    private final SimulatedKernel kernel = new SimulatedKernel();
    private final Counters counters = kernel.under(() -> Counters.open("instructions"));
    private final SimulatedKernel.SimulatedEvent event = kernel.open().getFirst();
    private final MemorySegment page = event.memory();

    private void publish(long capabilities, int index, int width, long offset) {
        page.set(JAVA_INT, ControlPage.LOCK, page.get(JAVA_INT, ControlPage.LOCK) + 2);
        page.set(JAVA_LONG, ControlPage.CAPABILITIES, capabilities);
        page.set(JAVA_INT, ControlPage.INDEX, index);
        page.set(JAVA_SHORT, ControlPage.COUNTER_WIDTH, (short) width);
        page.set(JAVA_LONG, ControlPage.OFFSET, offset);
    }

    @Test
    void aCounterOfAnyWidthIsRightAcrossItsWrap() {
        Random random = new Random(7);
        for (int i = 0; i < 1000; i++) {
            int width = List.of(32, 40, 48, 64).get(random.nextInt(4));
            long soFar = random.nextLong(1L << 50);
            long left = 1L + random.nextInt(1 << 30);
            long since = random.nextInt(1 << 30);
            // The kernel starts a counter at minus the events left until it overflows.
            publish(DIRECT, 3, width, soFar + left);
            kernel.hardware = number -> number == 2 ? (since - left) & (-1L >>> (64 - width)) : -1;
            assertThat(counters.read().get(0).counted()).isEqualTo(soFar + since);
        }
        assertThat(kernel.reads).isZero();
        assertThat(counters.readPath().isUserMode()).isTrue();
    }

    @Test
    void aReadThatIsInterruptedByAReschedulingIsMadeAgain() {
        publish(DIRECT, 1, 48, 1000);
        kernel.hardware = number -> {
            if (number == 0) {
                publish(DIRECT, 2, 48, 5000);
                return 999_999;
            }
            return 7;
        };
        assertThat(counters.read().get(0).counted()).isEqualTo(5007);
    }

    @Test
    void withIndexZeroTheInstructionIsNeverExecuted() {
        kernel.hardware = _ -> {
            throw new AssertionError("SIGILL");
        };
        event.value = 123;
        publish(DIRECT, 0, 32, 5);
        assertThat(counters.read().get(0).counted()).isEqualTo(123);
        assertThat(counters.readPath().isUserMode()).isFalse();
        publish(ControlPage.HAS_TIME, 1, 32, 5);
        assertThat(counters.read().get(0).counted()).isEqualTo(123);
        assertThat(counters.readPath().reason()).contains("does not allow");
    }

    @Test
    void intelsRegisterOfMetricsIsNotTakenForACount() {
        kernel.hardware = _ -> 0x40404040;
        event.value = 123;
        publish(DIRECT, (1 << 29) + 1, 48, 5);
        assertThat(counters.read().get(0).counted()).isEqualTo(123);
        assertThat(counters.readPath().reason()).contains("topdown");
    }

    @Test
    void anotherThreadUsesTheSystemCall() {
        publish(DIRECT, 1, 48, 1000);
        event.value = 77;
        assertThat(CompletableFuture.supplyAsync(counters::read).join().get(0).counted())
                .isEqualTo(77);
        assertThat(CompletableFuture.supplyAsync(counters::readPath).join().reason())
                .contains("only the counted thread");
    }

    @Test
    void timesRunOnFromThePageAndAMultiplexedCountIsAnEstimate() {
        publish(DIRECT | ControlPage.HAS_SHORT_TIME, 1, 48, 100);
        page.set(JAVA_LONG, ControlPage.TIME_ENABLED, 3500);
        page.set(JAVA_LONG, ControlPage.TIME_RUNNING, 500);
        // 2.5 ns a cycle, on a 16-bit clock that has wrapped since the page was written, 200 cycles ago.
        page.set(JAVA_SHORT, ControlPage.TIME_SHIFT, (short) 10);
        page.set(JAVA_INT, ControlPage.TIME_MULT, 2560);
        page.set(JAVA_LONG, ControlPage.TIME_CYCLES, 0x2ffc0);
        page.set(JAVA_LONG, ControlPage.TIME_MASK, 0xffff);
        page.set(JAVA_LONG, ControlPage.TIME_OFFSET, -0x2ffc0 * 5L / 2);
        kernel.clock = (0x2ffc0 + 200) & 0xffff;
        Count count = counters.read().get(0);
        assertThat(count).usingRecursiveComparison().isEqualTo(new Count("instructions", 100, 4000, 1000));
        assertThat(count.value()).isEqualTo(400);
        assertThat(count).hasToString("instructions~400 (estimated from 25% of the time)");
    }

    @Test
    void withoutTheKernelsClockOneSystemCallFollowsEachRescheduling() {
        event.enabled = 9_000_000_000L;
        event.running = 8_000_000_000L;
        for (int round = 1; round <= 2; round++) {
            publish(ControlPage.CAN_READ_COUNTER, 1, 48, 100);
            counters.read();
            Count count = counters.read().get(0);
            assertThat(kernel.reads).isEqualTo(round);
            assertThat(count.counted()).isEqualTo(100);
            assertThat(count.enabledNanos() - count.runningNanos()).isEqualTo(1_000_000_000L);
            assertThat(count.runningNanos()).isGreaterThan(event.running);
        }
    }

    @Test
    void closingWaitsForAReadThatIsUnderWay() throws InterruptedException {
        publish(DIRECT, 1, 48, 0);
        Thread closer = new Thread(counters::close);
        kernel.hardware = _ -> {
            closer.start();
            java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
            return event.mapped ? 1 : -1;
        };
        assertThat(counters.read().get(0).counted()).isEqualTo(1);
        closer.join();
        assertThat(event.mapped).isFalse();
        assertThatThrownBy(counters::read).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aReschedulingDuringTheSystemCallVoidsItsTimes() {
        publish(ControlPage.CAN_READ_COUNTER, 1, 48, 100);
        kernel.onRead = () -> publish(ControlPage.CAN_READ_COUNTER, 1, 48, 100);
        counters.read();
        counters.read();
        assertThat(kernel.reads).isEqualTo(2);
    }

    @Test
    void aPinnedEventThatLostItsCounterIsNotZero() {
        for (Subject subject :
                List.of(Subject.thisThread(), Subject.thisThread().withChildren())) {
            try (Counters pinned = kernel.under(() -> Counters.open(subject, "cycles:D"))) {
                kernel.open().getLast().evicted = true;
                assertThatThrownBy(pinned::read).hasMessageContaining("cycles:D is pinned");
            }
        }
    }

    @Test
    void anEventOfAnotherPmuGetsNoAdviceOnRdpmc() {
        Prerequisites.require(Files.exists(Path.of("/sys/bus/event_source/devices/msr")), "there is no msr PMU");
        try (Counters msr = kernel.under(() -> Counters.open("msr/tsc/"))) {
            assertThat(msr.readPath().reason())
                    .contains("only the kernel can read it")
                    .doesNotContain("sudo");
        }
    }
}
