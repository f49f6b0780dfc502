package dev.pugmark.linux.doctor;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.text.Version;
import dev.pugmark.linux.count.KernelOverride;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.open.OpenRefusedException;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Measures small workloads whose answers are known, with whatever the machine has. */
public final class SelfTest {
    /** The checks, in the order in which they run. */
    public enum Check {
        SOFTWARE_COUNTER("Software counter"),
        COUNTED_LOOP("Counted loop"),
        USER_MODE_READS("Reads without a system call"),
        STACKS_AUTO("Stacks, unwound at once"),
        STACKS_DWARF("Stacks, unwound later"),
        PHYSICAL_ADDRESSES("Physical addresses"),
        BRANCH_RECORDS("Branch records"),
        INTEL_PT("Intel PT"),
        CORESIGHT("CoreSight"),
        ARM_SPE("Arm SPE");

        private final String title;

        Check(String title) {
            this.title = title;
        }

        public String title() {
            return title;
        }
    }

    private final Kernel kernel;
    private final Sysfs sysfs;
    private final Path scratch;

    /** Each check works in a folder of its own under {@code scratch}, and removes it. */
    public SelfTest(Kernel kernel, Sysfs sysfs, Path scratch) {
        this.scratch = scratch;
        this.kernel = kernel;
        this.sysfs = sysfs;
    }

    /** What a bug report needs to know of the machine. Nothing in it names the machine, its user or a file. */
    public Map<String, String> machine() {
        Permissions permissions = Permissions.current();
        String info = KernelFiles.firstCpuInfo();
        String model = KernelFiles.field(info, "model name");
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("pugmark", Version.NUMBER + " on Java " + Runtime.version().feature());
        // What follows the numbers is the builder's choice, and may be a name.
        facts.put(
                "kernel",
                KernelFiles.text("/proc/sys/kernel/osrelease").replaceFirst("[^\\d.].*", "") + " on "
                        + Platform.current().machine());
        facts.put(
                "processor",
                (!model.isEmpty()
                                ? model
                                : "implementer " + KernelFiles.field(info, "CPU implementer") + ", part "
                                        + KernelFiles.field(info, "CPU part"))
                        + ", " + sysfs.topology().online().size() + " online");
        Set<String> pmus = new TreeSet<>();
        sysfs.pmus()
                .forEach(pmu -> pmus.add(pmu.isCore() ? pmu.name() : pmu.name().replaceFirst("_\\d.*", "")));
        facts.put("pmus", String.join(" ", pmus));
        facts.put(
                "rights",
                "paranoid level "
                        + (permissions.paranoid() == Permissions.NO_PERF_EVENTS ? "unknown" : permissions.paranoid())
                        + (permissions.isAdministrator()
                                ? ", CAP_SYS_ADMIN"
                                : permissions.privileged() ? ", CAP_PERFMON" : "")
                        + (permissions.seccomp() ? ", seccomp" : ""));
        return facts;
    }

    /** Whatever goes wrong is the outcome, so that the other checks still run. */
    public Outcome run(Check check) {
        Path folder;
        try {
            folder = Files.createTempDirectory(scratch, "pugmark-self-test").toRealPath();
        } catch (IOException e) {
            throw Failures.of("cannot make a folder for the self-test (set TMPDIR to choose where)", e);
        }
        try {
            Outcome outcome = attempt(check, new ProgramChecks(kernel, sysfs, folder));
            return new Outcome(outcome.verdict(), outcome.detail().replace(folder.toString(), "TMP"));
        } finally {
            for (String name : KernelFiles.names(folder)) {
                boolean _ = folder.resolve(name).toFile().delete();
            }
            boolean _ = folder.toFile().delete();
        }
    }

    private Outcome attempt(Check check, ProgramChecks programs) {
        try {
            return ScopedValue.where(KernelOverride.SUBSTITUTE, kernel).call(() -> perform(check, programs));
        } catch (OpenRefusedException e) {
            return Outcome.absent(e.diagnosis());
        } catch (PugmarkException e) {
            return Outcome.of(false, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            return Outcome.of(false, Failures.reason(e));
        } catch (RuntimeException e) {
            return Outcome.of(
                    false,
                    e + " at " + Arrays.stream(e.getStackTrace()).limit(2).toList());
        }
    }

    private Outcome perform(Check check, ProgramChecks programs) throws IOException {
        return switch (check) {
            case SOFTWARE_COUNTER -> ThreadChecks.softwareCounter();
            case COUNTED_LOOP -> programs.with(ProgramChecks.COUNTED_ROUNDS, programs::countedLoop);
            case USER_MODE_READS -> ThreadChecks.userModeReads();
            case STACKS_AUTO ->
                programs.with(ProgramChecks.SAMPLED_ROUNDS, program -> programs.wholeStacks(program, "auto"));
            case STACKS_DWARF ->
                programs.with(ProgramChecks.SAMPLED_ROUNDS, program -> programs.wholeStacks(program, "dwarf"));
            case PHYSICAL_ADDRESSES -> ThreadChecks.physicalAddresses();
            case BRANCH_RECORDS -> programs.with(ProgramChecks.SAMPLED_ROUNDS, programs::branchRecords);
            case INTEL_PT ->
                traced(
                        "intel_pt",
                        programs,
                        ProgramChecks.TRACED_ROUNDS,
                        program -> programs.instructionTrace(program, "intel_pt"));
            case CORESIGHT ->
                traced(
                        "cs_etm",
                        programs,
                        ProgramChecks.TRACED_ROUNDS,
                        program -> programs.instructionTrace(program, "cs_etm"));
            case ARM_SPE -> traced("arm_spe", programs, ProgramChecks.COUNTED_ROUNDS, programs::sampledOperations);
        };
    }

    /** CoreSight's PMU is there as soon as its core is loaded, with or without a trace unit. */
    private Outcome traced(String name, ProgramChecks programs, int rounds, ProgramChecks.Check check)
            throws IOException {
        for (Pmu pmu : sysfs.matching(name)) {
            if (!name.equals("cs_etm")
                    || KernelFiles.names(pmu.folder()).stream().anyMatch(file -> file.matches("cpu\\d+"))) {
                return programs.with(rounds, check);
            }
        }
        return Outcome.absent("this machine has no " + name);
    }
}
