package dev.pugmark.linux.doctor;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.count.CounterSet;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.open.Diagnosis;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.ring.Ring;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.IntPredicate;

/** The probes that open events and use them. Each gives what it found, or throws with the cause and the remedy. */
final class Trials {
    private static final int RING_PAGES = 8;
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
    private static final long SAMPLING_NANOS = 20_000_000;

    private final Kernel kernel;
    private final Sysfs sysfs;
    private final Opener opener;
    private final EventParser parser;

    Trials(Kernel kernel, Sysfs sysfs) {
        this.kernel = kernel;
        this.sysfs = sysfs;
        opener = new Opener(kernel, _ -> {});
        parser = new EventParser(new EventCatalog(sysfs, null));
    }

    EventSpec event(String name) {
        return opener.placeable(parser.parse(name).getFirst().leader()).with(AttrField.DISABLED, 1);
    }

    /** Gives {@code success} if the event opens as it is. */
    String opens(EventSpec event, Target target, String success) {
        opener.openExactly(event, target, null).close();
        return success;
    }

    String precision() {
        Opener.Opened opened =
                opener.open(event("instructions:uP").with(AttrField.SAMPLE_PERIOD, 1 << 20), Target.CALLER, null);
        opened.descriptor().close();
        long level = opened.event().attr().get(AttrField.PRECISE_IP);
        refuseIf(
                level == 0,
                "this PMU has no precise events, so a sample may fall a few instructions late; on AMD and Arm use ibs_op// or arm_spe//");
        return "up to :" + "p".repeat((int) level);
    }

    String userModeReads() {
        EventGroup group = CounterSet.readable(new EventGroup(CounterSet.askingForUserMode(event("cycles:u"), sysfs)));
        OpenEvents events =
                new OpenEvents(opener, List.of(group), new OpenEvents.Plan(OpenEvents.Plan.ANY_CPU, _ -> false, false));
        try (events) {
            events.openOn(List.of(Target.SELF));
            CounterSet counters = new CounterSet(events);
            counters.tryUserMode(kernel);
            events.enable(_ -> true);
            String obstacle = counters.whySystemCall();
            if (obstacle != null) {
                throw new PugmarkException(obstacle);
            }
            counters.read(new long[CounterSet.WIDTH]);
            return "with " + counters.instruction();
        }
    }

    /** Maps one event twice behind the back of {@link Descriptor}, which never would. */
    String secondMapping(boolean sameSize) {
        long length = (long) kernel.pageSize() * (1 + RING_PAGES);
        long secondLength = sameSize ? length : kernel.pageSize();
        try (Descriptor event = opener.openExactly(EventSpec.dummy(), Target.CALLER, null)) {
            event.map(RING_PAGES, true);
            long second = kernel.map(event.fd(), 0, secondLength, true);
            if (second >= 0) {
                kernel.unmap(second, secondLength);
                return sameSize ? "both mappings show the same ring" : "this kernel allows it";
            }
            throw new PugmarkException(Errno.describe((int) -second)
                    + (sameSize
                            ? ": the known fault of kernels built with CONFIG_PERF_USE_VMALLOC, as on many Arm boards; upgrade to one with commit 60490e796665 (Linux 5.18)."
                            : ", as on every kernel; map each event once, or unmap it before changing the size.")
                    + " Pugmark maps each event once, so it is not affected");
        }
    }

    String physicalAddresses() {
        EventSpec faults = event("minor-faults:u")
                .with(AttrField.SAMPLE_PERIOD, 1)
                .with(AttrField.SAMPLE_TYPE, SampleType.PHYS_ADDR);
        ByteBuffer records = sample(faults, () -> {
            long page = Libc.longOrErrno(Libc.function("mmap"), 0, 1, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
            if (page >= 0) {
                Libc.view(page, 1).fill((byte) 1);
                Libc.invoke("munmap", page, 1);
            }
        });
        refuseIf(
                !holds(records, at -> records.getInt(at) == RecordType.SAMPLE && records.getLong(at + 8) != 0),
                "the kernel gave 0 for a mapped page, as sandboxes do; run on a stock Linux kernel");
        return "--phys-data works, with or without -d";
    }

    String deferredCallchains() {
        EventSpec clock = event("cpu-clock:u")
                .with(AttrField.SAMPLE_PERIOD, 1_000_000)
                .with(AttrField.SAMPLE_TYPE, SampleType.CALLCHAIN);
        opens(clock, Target.CALLER, "");
        EventSpec deferred = clock.with(AttrField.DEFER_CALLCHAIN, 1).with(AttrField.DEFER_OUTPUT, 1);
        refuseIf(
                Diagnosis.probe(kernel, deferred, Target.CALLER) != 0,
                "this kernel is too old; upgrade to Linux 6.19 or later. --call-graph fp,defer falls back to fp");
        for (int round = 0; round < 10; round++) {
            ByteBuffer records = sample(deferred, Trials::spin);
            if (holds(records, at -> records.getInt(at) == RecordType.CALLCHAIN_DEFERRED)) {
                return "--call-graph fp,defer works";
            }
        }
        throw new PugmarkException(
                "the kernel takes the flag but defers nothing; it needs CONFIG_UNWIND_USER, which not every architecture has. Use --call-graph fp");
    }

    private static void spin() {
        for (long end = System.nanoTime() + SAMPLING_NANOS; System.nanoTime() < end; ) {
            Thread.onSpinWait();
        }
    }

    private ByteBuffer sample(EventSpec event, Runnable work) {
        try (Descriptor descriptor = opener.openExactly(event, Target.CALLER, null);
                Ring ring = new Ring(descriptor, RING_PAGES, false)) {
            descriptor.enable();
            work.run();
            descriptor.disable();
            ByteBuffer records = ByteBuffer.allocateDirect(ring.capacity()).order(ByteOrder.nativeOrder());
            return records.limit(ring.drainTo(MemorySegment.ofBuffer(records)));
        }
    }

    private static boolean holds(ByteBuffer records, IntPredicate wanted) {
        for (int at = 0; at < records.limit(); at += Math.max(RecordType.HEADER_SIZE, records.getChar(at + 6))) {
            if (wanted.test(at)) {
                return true;
            }
        }
        return false;
    }
}
