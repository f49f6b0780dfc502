package dev.pugmark.linux.open;

import dev.pugmark.PugmarkException;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.linux.sys.Limit;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens one descriptor, settling for the nearest thing that the kernel allows, and says what was given up. */
public final class Opener {
    /** An open descriptor, and the event as it turned out. */
    public record Opened(EventSpec event, Descriptor descriptor) {}

    /** A part of the attr that older kernels reject, and that we can do without. */
    private record Extra(AttrField field, long bits, String remark) {}

    private static final int SPARE_DESCRIPTORS = 256;

    /** context-switches, cpu-migrations and cgroup-switches. */
    private static final Set<Long> SCHEDULER_EVENTS = Set.of(3L, 4L, 11L);

    private static final List<Extra> EXTRAS = List.of(
            new Extra(AttrField.DEFER_OUTPUT, 1, ""),
            new Extra(
                    AttrField.DEFER_CALLCHAIN,
                    1,
                    "this kernel cannot defer callchains (Linux 6.19 can), so they are taken at each sample"),
            new Extra(AttrField.READ_FORMAT, SampleType.READ_LOST, ""),
            new Extra(AttrField.BUILD_ID, 1, ""),
            new Extra(
                    AttrField.TEXT_POKE,
                    1,
                    "this kernel does not report changes to its code (Linux 5.9 does), so one made during the recording can spoil a trace"),
            new Extra(AttrField.KSYMBOL, 1, ""));

    private final Kernel kernel;
    private final Consumer<String> remarks;
    private final Set<String> said = new HashSet<>();

    public Opener(Kernel kernel, Consumer<String> remarks) {
        this.kernel = kernel;
        this.remarks = remarks;
    }

    /** The event in the form that this kernel takes, as far as that decides where it is opened. */
    public EventSpec placeable(EventSpec event) {
        if (event.has(EventSpec.Trait.WHOLE_MACHINE)) {
            Target cpu = new Target(Target.ANY, Cpus.online().getFirst());
            if (Diagnosis.probe(kernel, EventSpec.dummy(), cpu) == 0) {
                return event.with(AttrField.INHERIT, 0);
            }
            remark("changes that other tasks make to the kernel's code will be missed; to record them: sudo sysctl"
                    + " kernel.perf_event_paranoid=0");
            return event.without(EventSpec.Trait.WHOLE_MACHINE);
        }
        int type = event.attr().type();
        long core = type == EventAttr.TYPE_HARDWARE || type == EventAttr.TYPE_HW_CACHE
                ? event.attr().config() >>> 32
                : 0;
        // Arm's kernels take a kind of core in the upper half of a generic event only from Linux 6.6 on.
        return core != 0 && !countsCycles(core) && countsCycles(0)
                ? event.with(AttrField.CONFIG, event.attr().config() & 0xffff_ffffL)
                        .with(EventSpec.Trait.PMU_CHOSEN_BY_CPU)
                : event;
    }

    private boolean countsCycles(long coreType) {
        EventSpec cycles = EventSpec.dummy()
                .with(AttrField.TYPE, EventAttr.TYPE_HARDWARE)
                .with(AttrField.CONFIG, coreType << 32)
                .with(AttrField.EXCLUDE_GUEST, 1);
        return Diagnosis.probe(kernel, cycles, Target.CALLER) == 0;
    }

    /** Makes sure that so many events can be open, beside the files that are needed while they are. */
    void makeRoomFor(long descriptors) {
        long needed = descriptors + SPARE_DESCRIPTORS;
        long allowed = descriptors < SPARE_DESCRIPTORS ? needed : kernel.allowDescriptors(needed);
        if (allowed < needed) {
            long ceiling = KernelFiles.number("/proc/sys/fs/nr_open", needed);
            throw new PugmarkException("each event needs a descriptor for each thread and CPU, which makes "
                    + descriptors
                    + ", and only " + allowed
                    + " files may be open; measure whole CPUs (-a) or fewer threads (-t), or raise"
                    + " the limit: sudo " + (needed > ceiling ? "sysctl fs.nr_open=" + needed + " && sudo " : "")
                    + "prlimit --nofile=" + Math.max(needed, ceiling) + " --pid $$");
        }
    }

    /** Opens the event as it is. */
    public Descriptor openExactly(EventSpec event, Target target, @Nullable Descriptor leader) {
        int fd = attempt(event, target, leader);
        if (fd < 0) {
            throw refusal(event, target, leader, -fd);
        }
        return new Descriptor(kernel, fd);
    }

    public Opened open(EventSpec wanted, Target target, @Nullable Descriptor leader) {
        List<String> givenUp = new ArrayList<>();
        boolean highest = wanted.has(EventSpec.Trait.HIGHEST_PRECISION) && wanted.isSampling() && !wanted.isSoftware();
        EventSpec event = highest ? wanted.with(AttrField.PRECISE_IP, 3) : wanted;
        while (true) {
            refuseIfNeverSampled(wanted, event);
            int result = -Errno.EINVAL;
            for (EventSpec variant : guestVariants(event)) {
                result = attempt(variant, target, leader);
                if (result >= 0) {
                    long precision = variant.attr().get(AttrField.PRECISE_IP);
                    if (precision < wanted.attr().get(AttrField.PRECISE_IP) && !variant.isSoftware()) {
                        givenUp.add(wanted.name() + " is sampled at precision " + precision + ", the highest here");
                    }
                    givenUp.forEach(this::remark);
                    return new Opened(variant, new Descriptor(kernel, result));
                }
            }
            EventSpec next = fallBack(event, -result, givenUp);
            if (next == null && result == -Errno.EINVAL && cannotLeaveOutTheKernel(wanted, event, target)) {
                throw refusal(wanted, target, leader, Errno.EACCES);
            }
            if (next == null) {
                throw refusal(event.named(wanted.name()), target, leader, -result);
            }
            event = next;
        }
    }

    /** The scheduler raises these events, so in user mode they open, and then never occur. */
    private static void refuseIfNeverSampled(EventSpec wanted, EventSpec event) {
        if (event.isSampling()
                && event.attr().is(AttrField.EXCLUDE_KERNEL)
                && event.attr().type() == EventAttr.TYPE_SOFTWARE
                && SCHEDULER_EVENTS.contains(event.attr().config())) {
            boolean wasChosen = wanted.attr().is(AttrField.EXCLUDE_KERNEL);
            throw new OpenRefusedException(
                    wanted.name(),
                    wasChosen ? Errno.EINVAL : Errno.EACCES,
                    "it occurs only in the kernel, so in user mode there would be no samples. "
                            + (wasChosen
                                    ? "Include the kernel"
                                    : "To see the kernel: sudo sysctl kernel.perf_event_paranoid=1")
                            + "; or use record --switch-events, which needs no privilege");
        }
    }

    /** Says something once. */
    void remark(String text) {
        if (!text.isEmpty() && said.add(text)) {
            remarks.accept(text);
        }
    }

    /** Intel's precise events want guests excluded, Apple's PMU insists on it, and AMD's IBS rejects it. */
    private static List<EventSpec> guestVariants(EventSpec event) {
        return event.isSoftware() || event.has(EventSpec.Trait.GUEST_OR_HOST_CHOSEN)
                ? List.of(event)
                : List.of(event.with(AttrField.EXCLUDE_GUEST, 1), event.with(AttrField.EXCLUDE_GUEST, 0));
    }

    /**
     * Whether only our retreat to user mode was invalid, as on msr and other PMUs that cannot tell modes apart. The
     * processor's own PMUs can, and mean by EINVAL that they lack the event.
     */
    private boolean cannotLeaveOutTheKernel(EventSpec wanted, EventSpec tried, Target target) {
        return tried.attr().is(AttrField.EXCLUDE_KERNEL)
                && !wanted.attr().is(AttrField.EXCLUDE_KERNEL)
                && wanted.attr().type() > EventAttr.TYPE_BREAKPOINT
                && wanted.cpus().isEmpty()
                && Diagnosis.probe(kernel, tried.with(AttrField.FREQ, 0).with(AttrField.SAMPLE_PERIOD, 0), target)
                        == Errno.EINVAL;
    }

    private @Nullable EventSpec fallBack(EventSpec event, int errno, List<String> givenUp) {
        EventAttr attr = event.attr();
        if (errno == Errno.EACCES && !attr.is(AttrField.EXCLUDE_KERNEL) && !event.has(EventSpec.Trait.MODES_CHOSEN)) {
            givenUp.add("only user mode is measured; to see the kernel too: sudo sysctl kernel.perf_event_paranoid=1");
            return event.with(AttrField.EXCLUDE_KERNEL, 1)
                    .with(AttrField.EXCLUDE_HV, 1)
                    .named(event.nameWith("u"));
        }
        for (Extra extra : errno == Errno.EINVAL ? EXTRAS : List.<Extra>of()) {
            long value = attr.get(extra.field());
            if ((value & extra.bits()) != 0
                    && Diagnosis.probe(kernel, EventSpec.dummy().with(extra.field(), extra.bits()), Target.CALLER)
                            == Errno.EINVAL) {
                givenUp.add(extra.remark());
                return event.with(extra.field(), value & ~extra.bits());
            }
        }
        boolean unsupported = OpenRefusedException.isUnsupported(errno);
        if ((unsupported || errno == Errno.EINVAL) && attr.is(AttrField.PRECISE_IP)) {
            return event.with(AttrField.PRECISE_IP, attr.get(AttrField.PRECISE_IP) - 1);
        }
        if ((unsupported || errno == Errno.EINVAL)
                && attr.get(AttrField.SAMPLE_REGS_USER)
                        == (Architectures.ARM64_GENERAL | Architectures.ARM64_VECTOR_LENGTH)) {
            return event.with(AttrField.SAMPLE_REGS_USER, Architectures.ARM64_GENERAL);
        }
        if (unsupported
                && event.is(EventAttr.TYPE_HARDWARE, 0)
                && event.isSampling()
                && !attr.samples(SampleType.BRANCH_STACK)) {
            givenUp.add("this machine cannot sample cycles (it has no PMU), so cpu-clock is sampled");
            EventSpec clock =
                    event.with(AttrField.TYPE, EventAttr.TYPE_SOFTWARE).with(AttrField.CONFIG, 0);
            return clock.named(
                    attr.is(AttrField.EXCLUDE_KERNEL) && !attr.is(AttrField.EXCLUDE_USER)
                            ? "cpu-clock:u"
                            : EventNames.of(clock.attr()));
        }
        return null;
    }

    private int attempt(EventSpec event, Target target, @Nullable Descriptor leader) {
        byte[] attr = event.attr().toBytes(ByteOrder.nativeOrder());
        int group = leader == null ? -1 : leader.fd();
        String cgroup = event.setting(EventSpec.CGROUP);
        int subject = cgroup.isEmpty() ? target.thread() : Cgroups.open(cgroup);
        try {
            int fd = kernel.open(attr, subject, target.cpu(), group, !cgroup.isEmpty());
            if (fd == -Errno.EMFILE && Limit.OPEN_FILES.setSoft(Limit.OPEN_FILES.hard())) {
                return kernel.open(attr, subject, target.cpu(), group, !cgroup.isEmpty());
            }
            return fd;
        } finally {
            if (!cgroup.isEmpty()) {
                Libc.invoke("close", subject);
            }
        }
    }

    private OpenRefusedException refusal(EventSpec event, Target target, @Nullable Descriptor leader, int errno) {
        String diagnosis = new Diagnosis(kernel, Permissions.current()).explain(event, target, leader != null, errno);
        return new OpenRefusedException(event.name(), errno, diagnosis);
    }
}
