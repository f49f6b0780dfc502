package dev.pugmark.linux.ring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.linux.Live;
import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RingTest {
    private static final int SAMPLE_SIZE = 24;

    private static Descriptor faults(boolean backward) {
        Live.requirePerfEvents();
        EventSpec event = new EventParser()
                .parse("minor-faults:u")
                .getFirst()
                .leader()
                .with(AttrField.SAMPLE_PERIOD, 1)
                .with(AttrField.SAMPLE_TYPE, SampleType.ADDR | SampleType.IP)
                .with(AttrField.WRITE_BACKWARD, backward);
        return new Opener(Kernel.real(), _ -> {}).openExactly(event, Target.CALLER, null);
    }

    /** The numbers of the pages from {@code start} on that the ring's samples touched. */
    private static List<Long> pagesIn(Ring ring, long start, int pages) {
        MemorySegment records = Arena.ofAuto().allocate(ring.capacity(), 8);
        List<Long> touched = new ArrayList<>();
        for (int at = 0, length = ring.drainTo(records); at < length; at += records.get(JAVA_SHORT, at + 6L)) {
            long page = Math.floorDiv(
                    records.get(JAVA_LONG, at + 16L) - start, Kernel.real().pageSize());
            if (records.get(JAVA_INT, at) == RecordType.SAMPLE && page >= 0 && page < pages) {
                touched.add(page);
            }
        }
        return touched;
    }

    private static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    @Test
    void recordsThatWrapAroundTheEndComeOutWhole() {
        Live.requirePerfEvents();
        Live.touchPages(1);
        try (Descriptor event = faults(false);
                Ring ring = new Ring(event, 1, false)) {
            Random random = new Random(1);
            for (int round = 0; round < 200; round++) {
                int pages = 1 + random.nextInt(60);
                event.disable();
                pagesIn(ring, 0, 0);
                event.enable();
                assertThat(pagesIn(ring, Live.touchPages(pages), pages)).isEqualTo(range(0, pages));
            }
        }
    }

    @Test
    void anOverwrittenRingKeepsTheNewestRecordsInOrderAndGivesEachOnce() {
        try (Descriptor event = faults(true);
                Ring ring = new Ring(event, 1, true)) {
            int pages = ring.capacity() / 4;
            long start = Live.touchPages(pages);
            event.disable();
            List<Long> kept = pagesIn(ring, start, pages);
            assertThat(kept)
                    .hasSizeGreaterThan(ring.capacity() / SAMPLE_SIZE / 2)
                    .isEqualTo(range(pages - kept.size(), pages));
            assertThat(pagesIn(ring, start, pages)).isEmpty();
        }
    }

    @Test
    void aRedirectedEventWritesToTheOtherRing() {
        try (Descriptor owner = faults(false);
                Descriptor other = faults(false);
                Ring ring = new Ring(owner, 8, false)) {
            owner.disable();
            other.redirectTo(owner);
            assertThat(pagesIn(ring, Live.touchPages(20), 20)).isEqualTo(range(0, 20));
        }
    }

    @Test
    void askingTwiceWorksOnAKernelThatRefusesEverySecondMapping() {
        SimulatedKernel kernel = new SimulatedKernel();
        try (Descriptor event = new Opener(kernel, _ -> {}).openExactly(EventSpec.dummy(), Target.CALLER, null)) {
            AreaShare first = event.map(8, true);
            assertThat(kernel.map(event.fd(), 0, first.memory().byteSize(), true))
                    .isEqualTo(-Errno.EINVAL);
            try (AreaShare second = event.map(8, true);
                    AreaShare page = event.mapPage()) {
                first.close();
                first.close();
                second.memory().set(JAVA_LONG, ControlPage.OFFSET, 42);
                assertThat(page.memory().get(JAVA_LONG, ControlPage.OFFSET)).isEqualTo(42);
                assertThat(kernel.events.getFirst().mapped).isTrue();
            }
            assertThat(kernel.events.getFirst().mapped).isFalse();
            assertThat(event.map(4, true).memory().byteSize()).isEqualTo(5L * SimulatedKernel.PAGE);
        }
        assertThat(kernel.events.getFirst().mapped).isFalse();
    }

    @Test
    void impossibleRequestsGetTheirCause() {
        try (Descriptor event = faults(false)) {
            assertThatThrownBy(() -> event.map(3, true)).hasMessageContaining("power of two");
            assertThatThrownBy(() -> event.mapAux(4, true)).hasMessageContaining("ring to be mapped first");
            event.map(8, true);
            assertThatThrownBy(() -> event.map(4, true)).hasMessageContaining("already mapped with 9 pages");
            assertThatThrownBy(() -> event.mapAux(4, true)).hasMessageContaining("no AUX area");
        }
    }

    @Test
    void ringsShrinkToTheLimitUnlessASizeWasAskedFor() {
        try (Descriptor event =
                new Opener(new SimulatedKernel(), _ -> {}).openExactly(EventSpec.dummy(), Target.CALLER, null)) {
            List<RingSet.Sharing> one = List.of(new RingSet.Sharing(List.of(event), false));
            assertThatThrownBy(() -> new RingSet(one, 128, SimulatedKernel.PAGE))
                    .hasMessageContainingAll("locked-memory limit", "perf_event_mlock_kb");
            try (RingSet rings = new RingSet(one, 0, SimulatedKernel.PAGE)) {
                assertThat(rings.list().getFirst().capacity()).isEqualTo(32 * SimulatedKernel.PAGE);
            }
        }
    }

    @Test
    void aRingOfAClosedEventThrows() {
        Descriptor event = faults(false);
        Ring ring = new Ring(event, 1, false);
        event.close();
        assertThatThrownBy(() -> pagesIn(ring, 0, 0)).isInstanceOf(IllegalStateException.class);
    }
}
