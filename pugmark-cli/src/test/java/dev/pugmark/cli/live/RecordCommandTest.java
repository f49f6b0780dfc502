package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.keep.RunningKernel;
import dev.pugmark.linux.keep.Vdso;
import dev.pugmark.machine.image.BuildIdCache;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecordCommandTest {
    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        sandbox = new Sandbox(folder);
    }

    private String mode(String file) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.resolve(file)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-g -k mono",
                "--call-graph dwarf -z",
                "--per-thread -m 3",
                "-D 20 -e cpu-clock,faults --switch-events --code-page-size"
            })
    void bothPerfsReadEverySampleAndSoDoWe(String flags) {
        long written = Sandbox.samplesWritten(sandbox.sh("pugmark record -N " + flags + " ./workload spin 150"));
        for (String perf : Sandbox.bothPerfs()) {
            List<String> samples = sandbox.samples(perf, "comm,ip,sym");
            assertThat(samples).hasSize((int) written).allMatch(line -> line.startsWith("workload"));
            assertThat(Sandbox.containing(samples, " hot")).isGreaterThan(written / 2);
            assertThat(
                            flags.contains("dwarf")
                                    ? Run.in(folder, perf, "script", "-i", "perf.data", "--no-inline")
                                            .succeeded()
                                            .out()
                                    : " main+")
                    .contains(" main+");
        }
        assertThat(Pugmark.run("script", "-i", folder.resolve("perf.data"), "-F", "tid")
                        .lines())
                .filteredOn(line -> !line.isBlank())
                .hasSize((int) written);
    }

    @Test
    void aPipeCarriesTheRecordingAndNotTheCommandsOutput() {
        for (String perf : Sandbox.bothPerfs()) {
            Run run = sandbox.sh("pugmark record -N -o - -- sh -c 'echo noise; ./workload spin 50' | " + perf
                    + " script -i - -F ip,sym");
            assertThat(Sandbox.containing(run.lines(), " hot")).isGreaterThan(50);
            assertThat(run.err()).contains("noise");
        }
    }

    @Test
    void physicalAddressesEqualPagemapWithoutVirtualOnes() {
        Sandbox.requirePrivileges();
        List<String> pagemap = sandbox.sh(
                        "pugmark record -N -e minor-faults -c 1 --phys-data -- ./workload physical 500")
                .lines();
        assertThat(pagemap).hasSize(500).doesNotHaveDuplicates();
        for (String perf : Sandbox.bothPerfs()) {
            assertThat(Run.in(folder, perf, "evlist", "-i", "perf.data", "-v")
                            .succeeded()
                            .out())
                    .contains("sample_type: IP|TID|TIME|PHYS_ADDR,");
            assertThat(sandbox.samples(perf, "phys_addr")).containsSequence(pagemap);
        }
        assertThat(Pugmark.run("script", "-i", folder.resolve("perf.data"), "-F", "phys_addr")
                        .lines())
                .map(String::strip)
                .containsSequence(pagemap);
    }

    @Test
    void memRecordSaysWhatItSamples() {
        Run run = sandbox.sh("pugmark mem record -N -- ./workload faults 300").succeeded();
        assertThat(run.err()).containsPattern("PEBS|IBS|SPE");
        assertThat(Run.in(folder, Prerequisites.newPerf(), "evlist", "-i", "perf.data", "-v")
                        .succeeded()
                        .out())
                .contains("|ADDR|", "DATA_SRC");
    }

    @Test
    void samplesAndLossesAddUpToTheFaults() {
        Run run = sandbox.sh("pugmark record -N -m 1 -e minor-faults -c 1 -- ./workload faults 100000");
        Matcher lost = Pattern.compile("(\\d+) records were lost").matcher(run.err());
        assertThat(lost.find()).as(run.err()).isTrue();
        assertThat(Sandbox.samplesWritten(run) + Long.parseLong(lost.group(1))).isBetween(100_000L, 100_200L);
    }

    @Test
    void deferredCallchainsAreWholeInALongSystemCall() {
        Sandbox.requirePrivileges();
        Run run = sandbox.sh("pugmark record -N --call-graph fp,defer -- dd if=/dev/zero of=/dev/null bs=64M count=8")
                .succeeded();
        String dump = Run.in(folder, Prerequisites.newPerf(), "report", "-i", "perf.data", "--stats")
                .succeeded()
                .out();
        assertThat(dump.contains("CALLCHAIN_DEFERRED")).isNotEqualTo(run.err().contains("cannot defer callchains"));
        List<String> stacks =
                List.of(Run.in(folder, Prerequisites.newPerf(), "script", "-i", "perf.data", "-F", "ip,sym,dso")
                        .succeeded()
                        .out()
                        .split("\n\n", -1));
        assertThat(stacks)
                .filteredOn(stack -> stack.contains("vfs_read"))
                .isNotEmpty()
                .allMatch(stack -> stack.contains("libc.so"));
    }

    @Test
    void aBinaryReplacedWhileItRunsIsKeptPrivately() throws IOException {
        byte[] original = Files.readAllBytes(folder.resolve("workload"));
        Path copy = BuildIdCache.binary(
                folder.resolve("cache"),
                ElfFile.open(folder.resolve("workload")).buildId(),
                MappedFile.open(folder.resolve("workload")).hash());
        sandbox.sh(
                        "umask 0; pugmark record -e cpu-clock:u -- sh -c './workload spin 1000 & until [ /proc/$!/exe -ef workload ]; do :; done; cp /bin/true new; mv new workload; wait'")
                .succeeded();
        assertThat(copy).hasBinaryContent(original);
        assertThat(List.of(mode("perf.data"), mode("cache"), mode(copy.toString())))
                .containsExactly("rw-------", "rwx------", "rw-------");
        assertThat(KernelFiles.names(folder.resolve("cache")))
                .anyMatch(name -> name.startsWith(Vdso.ofThisProcess().id() + "-"))
                .noneMatch(name -> name.contains("kallsyms"));
        assertThat(sandbox.sh("pugmark script -i perf.data -F ip,sym")
                        .succeeded()
                        .out())
                .contains(" hot");
    }

    @Test
    void kallsymsIsKeptWhenTheKernelIsSampled() {
        Sandbox.requirePrivileges();
        sandbox.sh("pugmark record true").succeeded();
        RunningKernel kernel = RunningKernel.read();
        assertThat(BuildIdCache.kallsyms(folder.resolve("cache"), kernel.id(), kernel.textAddress()))
                .content()
                .contains(" T schedule\n");
    }

    @Test
    void theFormerRecordingBecomesOldOnlyIfTheRunStarts() throws IOException {
        Files.writeString(folder.resolve("perf.data"), "former");
        assertThat(sandbox.sh("pugmark record -N ./missing").status()).isEqualTo(127);
        assertThat(KernelFiles.names(folder)).containsExactly("perf.data", "workload");
        assertThat(sandbox.sh("pugmark record -N sh -c 'exit 9'").status()).isEqualTo(9);
        assertThat(folder.resolve("perf.data.old")).hasContent("former");
    }

    @Test
    void aFolderInThePlaceOfTheOldFileIsFoundBeforeTheCommandStarts() throws IOException {
        Files.writeString(folder.resolve("perf.data"), "former");
        Files.createDirectory(folder.resolve("perf.data.old"));
        assertThat(sandbox.sh("pugmark record -N touch started").err()).contains("perf.data.old, which is a folder");
        assertThat(KernelFiles.names(folder)).containsExactly("perf.data", "perf.data.old", "workload");
        assertThat(folder.resolve("perf.data")).hasContent("former");
    }

    @ParameterizedTest
    @ValueSource(strings = {"fp", "auto"})
    void thePrologueDoesNotCountTowardsTheSizeOfASwitchedFile(String stacks) {
        sandbox.sh("pugmark record -N -e cpu-clock:u -F 10 --switch-output=1K --call-graph " + stacks + " sleep 1")
                .succeeded();
        assertThat(KernelFiles.names(folder))
                .filteredOn(name -> name.startsWith("perf.data"))
                .hasSizeBetween(1, 2);
    }

    @Test
    void anEventsOwnDepthOutlastsTheFlag() {
        sandbox.sh("pugmark record -N -g -e cpu-clock/max-stack=5/u true").succeeded();
        assertThat(Run.in(folder, Prerequisites.newPerf(), "evlist", "-i", "perf.data", "-v")
                        .succeeded()
                        .out())
                .contains("sample_max_stack: 5");
    }

    @Test
    void aKilledRecorderLeavesAReadableFile() {
        sandbox.sh(
                "pugmark record -N -e task-clock/name=mine/ -- sh -c './workload spin 200; sleep 0.5; kill -9 $PPID'");
        Run script = Pugmark.run("script", "-i", folder.resolve("perf.data"), "-F", "event,ip,sym");
        assertThat(script.err()).contains("unfinished");
        assertThat(script.lines())
                .filteredOn(line -> line.contains("mine") && line.contains(" hot"))
                .hasSizeGreaterThan(200);
    }

    @Test
    void attachingFollowsNewThreadsUntilASignal() {
        sandbox.sh(
                        "./workload threads 20000 & target=$!; trap 'kill $target' EXIT; \"$@\" record -N -p $target & recorder=$!;"
                                + " until [ -e perf.data ]; do sleep 0.05; done; sleep 0.5; kill $recorder; wait $recorder")
                .succeeded();
        for (String perf : Sandbox.bothPerfs()) {
            assertThat(sandbox.samples(perf, "tid,ip,sym").stream()
                            .filter(line -> line.endsWith(" hot"))
                            .map(line -> line.split(" ", 2)[0])
                            .distinct())
                    .hasSizeGreaterThan(2);
        }
    }

    @Test
    void oneThreadIsRecordedWithoutThoseThatItStarts() {
        for (String flags : List.of("-t $target sleep 0.3", "-i ./workload threads 200")) {
            sandbox.sh(
                            "./workload threads 20000 & target=$!; trap 'kill $target' EXIT; pugmark record -N -e cs -e cpu-clock -F 1000 "
                                    + flags)
                    .succeeded();
            assertThat(sandbox.samples(Prerequisites.tool("perf"), "comm,ip,sym"))
                    .noneMatch(line -> line.endsWith(" hot"));
            assertThat(Pugmark.run("report", "-D", "-i", folder.resolve("perf.data"))
                            .succeeded()
                            .out())
                    .contains("FORK", "workload");
        }
    }

    @Test
    void anOverwrittenRecordingIsSavedAtEachSignal() {
        sandbox.sh(
                        "pugmark record -N --overwrite -m 1 --switch-output -- sh -c"
                                + " 'until [ -e perf.data ]; do sleep 0.05; done; ./workload spin 200; kill -USR2 $PPID; sleep 0.3; exec ./workload spin 200'")
                .succeeded();
        List<String> files = KernelFiles.names(folder).stream()
                .filter(name -> name.matches("perf.data.\\d{16}"))
                .toList();
        assertThat(files).hasSize(2);
        for (String file : files) {
            assertThat(Sandbox.containing(
                            Run.in(folder, Prerequisites.tool("perf"), "script", "-i", file, "-F", "ip,sym")
                                    .lines(),
                            " hot"))
                    .isBetween(20L, 400L);
        }
    }

    @Test
    void withoutPrivilegesItTakesUserModeAndSmallerRingsAndSaysSo() {
        Sandbox.requirePrivileges();
        Prerequisites.require(Permissions.current().paranoid() == 2, "kernel.perf_event_paranoid is not 2");
        String unprivileged = "ulimit -l 64; " + Prerequisites.tool("setpriv")
                + " --bounding-set=-all --inh-caps=-all \"$@\" record -N ";
        assertThat(sandbox.sh(unprivileged + "-g ./workload spin 100")
                        .succeeded()
                        .err())
                .contains("only user mode", "perf_event_paranoid=1");
        assertThat(Sandbox.containing(sandbox.samples(Prerequisites.tool("perf"), "event,ip,sym"), " hot"))
                .isGreaterThan(100);
        Run switches = sandbox.sh(unprivileged + "-e context-switches true");
        assertThat(switches.err()).contains("occurs only in the kernel", "perf_event_paranoid=1");
        assertThat(switches.status()).isOne();
        assertThat(sandbox.sh(unprivileged + "-m 64M true").err()).contains("locked-memory limit");
        assertThat(sandbox.sh(unprivileged + "-e minor-faults --phys-data true").err())
                .contains("physical addresses needs kernel.perf_event_paranoid at 1");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "-F 0|above zero",
                "-F 9 -c 9|not both",
                "--call-graph dwarf,99999|not understood",
                "-k sun|unknown clock",
                "-m x|not a buffer size",
                "-j up|unknown branch filter",
                "-p 4194999|no process",
                "-C 9999|online",
                "-G x|add -a",
                "--switch-output=3q|not understood",
                "-z99|1 to 22",
                "-e cpu-clock:u -m 1 --call-graph dwarf,65528|does not fit in a ring",
                "-e duration_time|only pugmark stat",
                "--threads|--threads is not supported",
                "-o /proc/none/x|cannot write"
            })
    void badFlagsGetOneMessage(String flags, String message) {
        Run run = Pugmark.run(
                (Object[]) ("record -o " + folder.resolve("perf.data") + " " + flags + " true").split(" ", -1));
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains(message).hasLineCount(1);
        assertThat(KernelFiles.names(folder)).containsExactly("workload");
    }
}
