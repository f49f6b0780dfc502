package dev.pugmark.linux.open;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Limit;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteOrder;

/** Finds out why {@code perf_event_open} failed, by trying simpler events, and words the cause and the remedy. */
public final class Diagnosis {
    static final String GROUP_TOO_LARGE = "it does not fit in its group";

    private final Kernel kernel;
    private final Permissions permissions;

    public Diagnosis(Kernel kernel, Permissions permissions) {
        this.kernel = kernel;
        this.permissions = permissions;
    }

    /** Opens an event and closes it again; gives 0 or errno. */
    public static int probe(Kernel kernel, EventSpec event, Target target) {
        byte[] attr = event.attr().with(AttrField.DISABLED, 1).toBytes(ByteOrder.nativeOrder());
        int fd = kernel.open(attr, target.thread(), target.cpu(), -1, false);
        if (fd < 0) {
            return -fd;
        }
        kernel.close(fd);
        return 0;
    }

    public String explain(EventSpec event, Target target, boolean inGroup, int errno) {
        return switch (errno) {
            case Errno.EACCES, Errno.EPERM, Errno.ENOSYS -> forbidden(event, target, errno);
            case Errno.ESRCH -> "there is no process or thread " + target.thread() + "; check the id with ps";
            case Errno.EMFILE ->
                "each event needs a descriptor for each thread and CPU, and the limit of " + Limit.OPEN_FILES.hard()
                        + " is reached; ask for fewer events, or raise it: sudo prlimit --nofile=1048576 --pid $$";
            case Errno.EBUSY -> "another program holds this PMU for itself; end that program first";
            case Errno.ENOSPC -> "the processor's breakpoint registers are all in use; set fewer breakpoints";
            case Errno.E2BIG ->
                event.attr().is(AttrField.CONFIG3) || event.attr().is(AttrField.CONFIG4)
                        ? "this kernel is too old for config3 or config4; leave out the terms that set them"
                        : "its group's counts do not fit in one read or sample; split the group";
            case Errno.EOVERFLOW ->
                "the stack depth is over the limit; raise it: sudo sysctl kernel.perf_event_max_stack="
                        + event.attr().get(AttrField.SAMPLE_MAX_STACK);
            default -> invalid(event, target, inGroup, errno);
        };
    }

    private String forbidden(EventSpec event, Target target, int errno) {
        int paranoid = permissions.paranoid();
        int simplest = probe(kernel, EventSpec.dummy(), Target.CALLER);
        if (simplest != 0) {
            if (paranoid > 2 && simplest == Errno.EACCES && !permissions.isAdministrator()) {
                return "at this paranoid level only CAP_SYS_ADMIN will do, and not CAP_PERFMON, so use sudo; otherwise "
                        + needsLevel("any use of perf events", 2);
            }
            if (permissions.seccomp()) {
                return "a seccomp filter blocks perf_event_open, as in most containers; start the container with"
                        + " docker run --cap-add " + (paranoid > 2 ? "SYS_ADMIN" : "PERFMON")
                        + ", or a seccomp profile that allows the call";
            }
            if (simplest == Errno.ENOSYS) {
                return "this kernel or sandbox has no perf events; use a kernel built with CONFIG_PERF_EVENTS=y";
            }
        } else if (errno == Errno.ENOSYS && event.attr().samples(SampleType.STACK_USER)) {
            return "this kernel cannot copy the user stack on this processor; use --call-graph fp";
        } else if (errno == Errno.EPERM && isKernelBreakpoint(event.attr())) {
            return "a breakpoint in the kernel needs CAP_SYS_ADMIN, whatever the paranoid level; run this with sudo";
        } else if (!permissions.privileged()) {
            if (event.attr().is(AttrField.NAMESPACES)) {
                return "recording namespaces needs CAP_PERFMON, whatever the paranoid level; run this with sudo";
            }
            if (target.thread() == Target.ANY && paranoid > 0) {
                return needsLevel("measuring whole CPUs", 0);
            }
            if (target.thread() > 0 && probe(kernel, EventSpec.dummy(), new Target(target.thread(), Target.ANY)) != 0) {
                return "process " + target.thread() + " is another user's, or is not dumpable; run this as its owner"
                        + " or with sudo";
            }
            if (paranoid > 1 && event.attr().samples(SampleType.PHYS_ADDR)) {
                return needsLevel("sampling physical addresses", 1);
            }
            if (paranoid > 1 && !event.attr().is(AttrField.EXCLUDE_KERNEL)) {
                return needsLevel("measuring the kernel", 1);
            }
            if (paranoid > -1) {
                return needsLevel(event.attr().samples(SampleType.RAW) ? "sampling raw data" : "this event", -1);
            }
        }
        return "the kernel forbids it (" + Errno.describe(errno) + ") although the paranoid level allows it, so a"
                + " security module or lockdown does; see: sudo dmesg | tail";
    }

    private static boolean isKernelBreakpoint(EventAttr attr) {
        return attr.type() == EventAttr.TYPE_BREAKPOINT && attr.get(AttrField.CONFIG1) < 0;
    }

    private String needsLevel(String what, int level) {
        return what + " needs kernel.perf_event_paranoid at " + level + " or lower, and it is " + permissions.paranoid()
                + "; run: sudo sysctl kernel.perf_event_paranoid=" + level;
    }

    private String invalid(EventSpec event, Target target, boolean inGroup, int errno) {
        EventAttr attr = event.attr();
        long rateLimit = Permissions.setting("perf_event_max_sample_rate", Long.MAX_VALUE);
        if (attr.is(AttrField.FREQ) && attr.get(AttrField.SAMPLE_PERIOD) > rateLimit) {
            return "the frequency is over the limit of " + rateLimit + " Hz; lower it, or run: sudo sysctl"
                    + " kernel.perf_event_max_sample_rate=" + attr.get(AttrField.SAMPLE_PERIOD);
        }
        if (attr.is(AttrField.INHERIT) && attr.samples(SampleType.READ) && !inheritsSampledCounts()) {
            return "before Linux 6.12, samples that carry counts (:S) cannot follow new threads and child processes;"
                    + " add -i to leave those out, or -a to sample whole CPUs";
        }
        if (event.has(EventSpec.Trait.CPU_WIDE) && target.thread() != Target.ANY) {
            return "it counts for a whole package, and cannot follow a program; add -a";
        }
        if (!event.setting(EventSpec.CGROUP).isEmpty() && probe(kernel, event, target) == 0) {
            return "the cgroup " + event.setting(EventSpec.CGROUP) + " has no perf_event controller, which comes with"
                    + " any other; run: echo +pids | sudo tee /sys/fs/cgroup/cgroup.subtree_control";
        }
        if (inGroup && probe(kernel, event, target) == 0) {
            return GROUP_TOO_LARGE + ": there are too few counters, or the members belong to different"
                    + " PMUs; split the group, or add :W to it";
        }
        if (attr.samples(SampleType.BRANCH_STACK)) {
            return "there is no branch recorder (LBR, BRS or BRBE) for this event and filter: software events and most"
                    + " virtual machines have none; use --call-graph fp or dwarf, without -b and -j";
        }
        EventSpec counting = event.with(AttrField.SAMPLE_PERIOD, 0)
                .with(AttrField.FREQ, 0)
                .with(AttrField.SAMPLE_TYPE, 0)
                .with(AttrField.PRECISE_IP, 0);
        if (event.isSampling() && probe(kernel, counting, target) == 0) {
            return "it can be counted, but not sampled with these options; try fewer options, or pugmark stat";
        }
        if (attr.type() == EventAttr.TYPE_BREAKPOINT) {
            return "the processor has no such breakpoint; align the address to the length (1, 2, 4 or 8), and on x86"
                    + " use w or rw, since it cannot watch reads alone";
        }
        if (!event.isSoftware() && attr.type() <= EventAttr.TYPE_RAW && !hasPmu()) {
            return "this machine has no hardware counters (no PMU), as in most virtual machines; use a software event"
                    + " such as cpu-clock, or give the machine a PMU (qemu -cpu host, or a metal instance)";
        }
        return (OpenRefusedException.isUnsupported(errno)
                        ? "this machine does not have it"
                        : "the kernel rejects its settings (" + Errno.describe(errno) + ")")
                + "; pugmark list shows the events that there are";
    }

    private boolean inheritsSampledCounts() {
        EventSpec event = EventSpec.dummy()
                .with(AttrField.INHERIT, 1)
                .with(AttrField.SAMPLE_TYPE, SampleType.READ | SampleType.TID);
        return probe(kernel, event, Target.CALLER) != Errno.EINVAL;
    }

    private boolean hasPmu() {
        EventSpec cycles =
                EventSpec.dummy().with(AttrField.TYPE, EventAttr.TYPE_HARDWARE).with(AttrField.CONFIG, 0);
        return probe(kernel, cycles, Target.CALLER) != Errno.ENOENT;
    }
}
