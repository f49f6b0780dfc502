package dev.pugmark.linux.doctor;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.keep.RunningKernel;
import dev.pugmark.linux.open.OpenRefusedException;
import dev.pugmark.linux.open.StandInEvents;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.record.BranchFilter;
import dev.pugmark.linux.record.MemoryEvents;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Limit;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.linux.timer.TimerEvents;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Lists what counting and recording can do here, and for each thing that they cannot, why and what mends it. */
public final class Doctor {
    private static final List<String> TRACE_PMUS = List.of("intel_pt", "intel_bts", "cs_etm", "arm_spe", "ibs_op");

    private final Kernel kernel;
    private final Sysfs sysfs;
    private final Trials trials;
    private final Permissions permissions = Permissions.current();
    private final List<Observation> findings = new ArrayList<>();

    private Doctor(Kernel kernel, Sysfs sysfs) {
        this.kernel = kernel;
        this.sysfs = sysfs;
        trials = new Trials(kernel, sysfs);
    }

    public static List<Observation> examine(Kernel kernel, Sysfs sysfs) {
        Doctor doctor = new Doctor(kernel, sysfs);
        doctor.rights();
        doctor.hardware();
        doctor.kernelFeatures();
        doctor.limits();
        return doctor.findings;
    }

    private void rights() {
        note(
                "kernel",
                "Kernel",
                KernelFiles.text("/proc/sys/kernel/osrelease") + " on "
                        + Platform.current().machine());
        int paranoid = permissions.paranoid();
        note(
                "paranoid",
                "Paranoid level",
                paranoid == Permissions.NO_PERF_EVENTS ? "not readable" : String.valueOf(paranoid));
        note(
                "capabilities",
                "Capabilities",
                permissions.isAdministrator()
                        ? "CAP_SYS_ADMIN, so the paranoid level does not apply"
                        : permissions.privileged()
                                ? "CAP_PERFMON, which lifts the paranoid levels up to 2, but not Debian's 3 or Ubuntu's 4"
                                : permissions.userNamespace()
                                        ? "none that hold outside this user namespace"
                                        : "neither CAP_PERFMON nor CAP_SYS_ADMIN");
        note("seccomp", "Seccomp filter", permissions.seccomp() ? "in force" : "none");
        probe(
                "user_mode",
                "Own programs, user mode",
                () -> trials.opens(trials.event("cpu-clock:u"), Target.CALLER, "perf_event_open works"));
        probe("sampling", "Sampling without -e", this::wayToSample);
        probe(
                "kernel_mode",
                "Own programs, kernel mode",
                () -> trials.opens(trials.event("cpu-clock"), Target.CALLER, "allowed"));
        probe(
                "system_wide",
                "Whole CPUs (-a)",
                () -> trials.opens(
                        EventSpec.dummy(), new Target(Target.ANY, Cpus.online().getFirst()), "allowed"));
        probe(
                "kernel_symbols",
                "Kernel symbols",
                () -> require(
                        RunningKernel.read().textAddress() != 0,
                        "/proc/kallsyms gives addresses",
                        "/proc/kallsyms hides them; run: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"));
    }

    private String wayToSample() {
        if (StandInEvents.whyNeeded(kernel) == null) {
            return "by perf events";
        }
        String obstacle = TimerEvents.obstacle(List.of());
        return require(
                obstacle == null,
                "by timer and ptrace, without kernel frames, hardware events or the shortest-lived processes",
                "perf events are refused, and a timer cannot stand in: " + obstacle);
    }

    private void hardware() {
        List<String> pmus = sysfs.pmus().stream().map(Pmu::name).toList();
        note("pmus", "PMUs", String.join(", ", pmus));
        probe(
                "hardware_counters",
                "Hardware counters",
                () -> trials.opens(
                        trials.event("cycles:u").with(AttrField.EXCLUDE_GUEST, 1),
                        Target.CALLER,
                        "cycles can be counted"));
        probe("user_space_reads", "Reads without a system call", trials::userModeReads);
        probe("precise", "Precise samples", trials::precision);
        probe(
                "branch_records",
                "Branch records (-b, lbr)",
                () -> trials.opens(
                        trials.event("cycles:u")
                                .with(AttrField.SAMPLE_PERIOD, 1 << 20)
                                .with(AttrField.SAMPLE_TYPE, SampleType.BRANCH_STACK)
                                .with(AttrField.BRANCH_SAMPLE_TYPE, BranchFilter.ANY),
                        Target.CALLER,
                        "available"));
        List<String> tracers = pmus.stream()
                .filter(pmu -> TRACE_PMUS.stream().anyMatch(pmu::startsWith))
                .toList();
        probe(
                "trace_hardware",
                "Trace hardware",
                () -> require(
                        !tracers.isEmpty(),
                        String.join(", ", tracers),
                        "no Intel PT, IBS, CoreSight or SPE: the processor lacks it or a hypervisor hides it; use a metal instance, and on Arm run: sudo modprobe -a arm_spe_pmu coresight-etm4x"));
        note(
                "memory_sampling",
                "mem record",
                MemoryEvents.choose(sysfs, true, true, 0).description());
        probe(
                "vendor_events",
                "Vendors' event names",
                () -> require(
                        EventCatalog.hasLibpfm(),
                        "from libpfm4",
                        "libpfm4 is not installed; run: sudo apt install libpfm4"));
    }

    private void kernelFeatures() {
        probe("second_mmap_same_size", "Second mmap, same size", () -> trials.secondMapping(true));
        probe("second_mmap_other_size", "Second mmap, other size", () -> trials.secondMapping(false));
        probe("physical_addresses", "Physical addresses", trials::physicalAddresses);
        probe("deferred_callchains", "Deferred callchains", trials::deferredCallchains);
        String tracefs = sysfs.tracefs().whyUnusable();
        probe(
                "tracepoints",
                "Tracepoints",
                () -> require(tracefs == null, "in " + sysfs.tracefs().folder(), String.valueOf(tracefs)));
    }

    private void limits() {
        long locked = Limit.LOCKED_MEMORY.soft();
        note(
                "locked_memory",
                "Memory for rings",
                permissions.mayLockAnyMemory() || locked == Long.MAX_VALUE
                        ? "unlimited"
                        : Permissions.setting("perf_event_mlock_kb", 0) + " kB a CPU (kernel.perf_event_mlock_kb) plus "
                                + locked / 1024 + " kB (ulimit -l)");
        note("open_files", "Open files", "up to " + Limit.OPEN_FILES.hard());
        note(
                "max_sample_rate",
                "Sample rate",
                "up to " + Permissions.setting("perf_event_max_sample_rate", 0)
                        + " Hz (kernel.perf_event_max_sample_rate)");
        note(
                "max_stack",
                "Callchain depth",
                "up to " + Permissions.setting("perf_event_max_stack", 0) + " frames (kernel.perf_event_max_stack)");
    }

    private static String require(boolean holds, String success, String causeAndRemedy) {
        if (!holds) {
            throw new PugmarkException(causeAndRemedy);
        }
        return success;
    }

    private void note(String id, String title, String detail) {
        findings.add(new Observation(id, title, Observation.Verdict.INFO, detail));
    }

    private void probe(String id, String title, Supplier<String> trial) {
        try {
            findings.add(new Observation(id, title, Observation.Verdict.YES, trial.get()));
        } catch (PugmarkException e) {
            findings.add(new Observation(
                    id,
                    title,
                    Observation.Verdict.NO,
                    e instanceof OpenRefusedException refusal ? refusal.diagnosis() : e.getMessage()));
        }
    }
}
