package dev.pugmark.cli.flow.arm;

import static dev.pugmark.testkit.EtmRecordings.BROADCAST;
import static dev.pugmark.testkit.EtmRecordings.CONTEXT_ID;
import static dev.pugmark.testkit.EtmRecordings.CYCLES;
import static dev.pugmark.testkit.EtmRecordings.RAW;
import static dev.pugmark.testkit.EtmRecordings.RETURN_STACK;
import static dev.pugmark.testkit.EtmRecordings.TIMESTAMPS;
import static dev.pugmark.testkit.EtmRecordings.VMID;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.cli.flow.arm.Ran.Who;
import dev.pugmark.testkit.EtmPackets;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Programs with different code at the same addresses are logged under QEMU, woven together with a kernel, and encoded.
 * OpenCSD and perf confirm the encoding; then every instruction must come out with its owner and its function.
 */
class AttributionTest {
    private static final long START = 2_000_000_000L;
    private static final Pattern LINE = Pattern.compile("] (\\S+) (-?\\d+) +(\\p{XDigit}+) ([^+ ]+)");

    @TempDir
    static Path folder;

    private static final List<Binary> PROGRAMS = new ArrayList<>();
    private static final List<long[]> LOGS = new ArrayList<>();
    private static Binary kernel;

    private final Map<Integer, String> names = new HashMap<>();
    private final Random random = new Random(7);
    private final Scheduler scheduler = new Scheduler(random);

    @BeforeAll
    static void logPrograms() throws IOException {
        for (int seed = 1; seed <= 5; seed++) {
            PROGRAMS.add(Binary.program(folder.resolve("program" + seed), seed, seed <= 2 ? 500 : 80));
            LOGS.add(PROGRAMS.getLast().log());
        }
        kernel = Binary.kernel(folder.resolve("vmlinux"), "handle_host", 1);
    }

    @ParameterizedTest
    @CsvSource({"1, 0, false", "1, 1, true", "2, 1, false", "2, 2, true"})
    void twoProcessesAtOneAddress(int level, int version, boolean usesStack) throws IOException {
        List<Ran> ran = scheduler.run(List.of(process(100, 0, 0), process(200, 0, 1)), kernel, level, false);
        boolean isEte = version == 2;
        int configuration = (level == 1 ? CONTEXT_ID : VMID) | CYCLES | (usesStack ? RETURN_STACK : 0);
        TraceUnit unit = new TraceUnit(configuration, false, isEte, random);
        byte[] trace = unit.encode(ran, START);
        assertThat(trace.length).as("enough for several chunks").isGreaterThan(50_000);
        assertThat(unit.returnsLeftOut > 1000).isEqualTo(usesStack);
        EtmRecordings recording = recording(version, 1, configuration, 0, isEte, Map.of(100, 0, 200, 1));
        Path file = recording
                .trace(0, isEte ? RAW : 0, isEte ? trace : frames(Map.of(0x10, trace)))
                .records
                .writeTo(folder.resolve("two.data"));

        assertSame(flow(file), expected(ran));
        assertSame(flow(file, "--jobs", "1"), expected(ran));
        assertSame(
                flow(file, "--tid", "200"),
                expected(ran.stream().filter(step -> step.who().tid() == 200).toList()));
        assertThat(Pugmark.run("flow", "-i", file, "--symfs", "/", "-k", kernel.file(), "--format", "count")
                        .lines())
                .containsExactly("" + ran.size());
        List<String> perfs = Run.in(
                        folder,
                        Prerequisites.newPerf(),
                        "script",
                        "-i",
                        file,
                        "-k",
                        kernel.file(),
                        "--itrace=Zi1i",
                        "-F",
                        "tid,ip")
                .lines();
        assertSame(
                perfs.stream()
                        .map(line -> line.replaceAll(" *(\\S+) +(\\S+).*", "$1 $2"))
                        .toList(),
                ran.stream()
                        .map(step -> step.who().tid() + " " + Long.toHexString(step.address()))
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({"true, 0", "true, " + RETURN_STACK, "false, " + RETURN_STACK, "false, " + BROADCAST})
    void speculationTheReturnStackAndBroadcastLeaveTheFlowAsItWas(boolean speculates, int feature) throws IOException {
        List<Ran> ran = scheduler.run(List.of(process(100, 0, 0)), kernel, 1, false);
        int configuration = feature | CYCLES | TIMESTAMPS;
        byte[] trace = new TraceUnit(configuration, speculates, false, random).encode(ran, START);
        Path snapshot = OpenCsd.snapshot(
                folder.resolve("one"),
                trace,
                configuration,
                speculates ? TraceUnit.MAX_SPECULATION : 0,
                PROGRAMS.getFirst(),
                kernel);

        List<String> addresses =
                ran.stream().map(step -> Long.toHexString(step.address())).toList();

        assertSame(
                Pugmark.run("flow", "--arm-snapshot", snapshot, "--format", "ip", "--strict")
                        .lines(),
                addresses);
        // OpenCSD 1.3 cannot confirm the two together.
        if (!speculates || feature != RETURN_STACK) {
            assertSame(
                    OpenCsd.decode(snapshot).stream()
                            .flatMap(List::stream)
                            .map(Long::toHexString)
                            .toList(),
                    addresses);
        }
    }

    @Test
    void twoGuestsAndTheirMonitors() throws IOException {
        Path mount = folder.resolve("guests");
        List<Ran> ran = scheduler.run(
                List.of(virtualCpu(mount, 300, 3, 4), virtualCpu(mount, 400, 4, 3), process(100, 0, 3)),
                kernel,
                2,
                false);
        int configuration = CONTEXT_ID | VMID | TIMESTAMPS | CYCLES;
        TraceUnit unit = new TraceUnit(configuration, false, false, random);
        byte[] trace = unit.encode(ran, START);
        confirm(ran, unit, trace, configuration);
        Map<Integer, Integer> processes = Map.of(100, 3, 300, 2, 400, 2);
        Path file = recording(2, 1, configuration, 0, false, processes)
                .trace(0, 0, frames(Map.of(0x10, trace)))
                .records
                .writeTo(folder.resolve("guests.data"));

        assertSame(flow(file, "--guestmount", mount), expected(ran));
        assertThat(Pugmark.run("flow", "-i", file, "--guestmount", mount, "--format", "ranges")
                        .lines())
                .contains(
                        "context el=1 sec=NS bits=64 cid=11 vmid=12c tid=300 guest=17",
                        "context el=0 sec=NS bits=64 cid=11 vmid=12c tid=300");
        Map<String, Long> counts = new TreeMap<>();
        for (Ran step : ran) {
            counts.merge(
                    nameOf(step.who()) + " "
                            + step.who().code().at(step.address()).function(),
                    1L,
                    Long::sum);
        }
        Map<String, Long> reported = new TreeMap<>();
        for (String stack : Pugmark.run(
                        "export",
                        "-i",
                        file,
                        "--symfs",
                        "/",
                        "-k",
                        kernel.file(),
                        "--guestmount",
                        mount,
                        "--format",
                        "folded")
                .lines()) {
            Matcher parts =
                    Pattern.compile("([^;]+);(?:.*;)?(\\w+?)(?:_\\[k])? (\\d+)").matcher(stack);
            assertThat(parts.matches()).as(stack).isTrue();
            reported.merge(parts.group(1) + " " + parts.group(2), Long.parseLong(parts.group(3)), Long::sum);
        }
        assertThat(reported).isEqualTo(counts);
    }

    @Test
    void aVirtualCpuIsFollowedFromCpuToCpu() throws IOException {
        Path mount = folder.resolve("moving");
        List<Ran> ran = scheduler.run(List.of(virtualCpu(mount, 300, 3, 4)), kernel, 2, false);
        int configuration = CONTEXT_ID | VMID | TIMESTAMPS;
        EtmRecordings recording = recording(2, 2, configuration, 0, true, Map.of(300, 2));
        int cpu = 0;
        for (int from = 0, to = 0; from < ran.size(); from = to, cpu ^= 1) {
            // It moves while it is in the host's kernel.
            to = Math.min(ran.size(), from + 1000);
            while (to < ran.size()
                    && !(ran.get(to - 1).who().level() == 2
                            && ran.get(to - 1).mnemonic().equals("bl"))) {
                to++;
            }
            recording.trace(
                    cpu,
                    RAW,
                    new TraceUnit(configuration, false, true, random).encode(ran.subList(from, to), START + from));
        }
        assertSame(
                flow(recording.records.writeTo(folder.resolve("moving.data")), "--guestmount", mount), expected(ran));
    }

    @Test
    void oneKernelCanBeGivenForAllGuests() throws IOException {
        Path mount = folder.resolve("single");
        List<Ran> ran = scheduler.run(List.of(virtualCpu(mount, 300, 3)), kernel, 2, false);
        byte[] trace = new TraceUnit(CONTEXT_ID | VMID, false, true, random).encode(ran, START);
        Path file = recording(2, 1, CONTEXT_ID | VMID, 0, true, Map.of(300, 2))
                .trace(0, RAW, trace)
                .records
                .writeTo(folder.resolve("single.data"));

        Run run = Pugmark.run(
                "flow",
                "-i",
                file,
                "--symfs",
                "/",
                "-k",
                kernel.file(),
                "--guestvmlinux",
                mount.resolve("300/vmlinux"));
        // The guest's program is where the monitor's is, and must not be read from that.
        assertSame(
                instructionsOf(run),
                expected(ran.stream()
                        .filter(step -> step.who().guestPid() == 0 || step.who().level() == 1)
                        .toList()));
        assertThat(run.err()).contains("--guestmount");
    }

    @Test
    void samplesInEachGuestGetTheNamesOfItsKernel() throws IOException {
        Path mount = folder.resolve("sampled");
        for (int pid : new int[] {300, 400}) {
            Files.writeString(
                    Files.createDirectories(mount.resolve(pid + "/proc")).resolve("kallsyms"),
                    "ffff800010000000 T _text\nffff800010000100 T idle" + pid + "\n");
        }
        long address = Binary.KERNEL_BASE + 0x104;
        Path file = new Recordings()
                .sample(Recordings.GUEST_KERNEL, 300, address)
                .sample(Recordings.GUEST_KERNEL, 400, address)
                .sample(Recordings.GUEST_KERNEL, 500, address)
                .writeTo(folder.resolve("sampled.data"));
        assertThat(Pugmark.run("script", "-i", file, "--guestmount", mount, "-G", "-F", "ip,sym,dso").lines().stream()
                        .map(line -> line.strip().split(" ", 2)[1]))
                .containsExactly(
                        "idle300 ([guest.kernel.kallsyms.300])",
                        "idle400 ([guest.kernel.kallsyms.400])",
                        "[unknown] ([guest.kernel.kallsyms])");
    }

    @Test
    void withoutIdsSwitchRecordsAndTimestampsTell() throws IOException {
        List<Ran> ran = scheduler.run(List.of(process(100, 0, 3), process(200, 0, 4)), kernel, 1, false);
        for (int configuration : new int[] {TIMESTAMPS, 0}) {
            EtmRecordings recording = recording(2, 1, configuration, 0, true, Map.of(100, 3, 200, 4));
            for (int i = 0; i < ran.size(); i++) {
                if (i == 0 || ran.get(i).who().tid() != ran.get(i - 1).who().tid()) {
                    recording.switchTo(0, START + i, ran.get(i).who().tid());
                }
            }
            Path file = recording
                    .trace(0, RAW, new TraceUnit(configuration, false, true, random).encode(ran, START))
                    .records
                    .writeTo(folder.resolve("plain.data"));
            if (configuration == TIMESTAMPS) {
                assertSame(flow(file), expected(ran));
            } else {
                Run run = Pugmark.run("flow", "-i", file, "--format", "ranges");
                assertThat(run.err()).contains("the owner of some instructions is unknown");
                assertThat(run.out()).contains("context el=0").doesNotContain("tid=", "range ");
            }
        }
    }

    @Test
    void cpusShareABufferUnderTheIdsThatTheKernelGave() throws IOException {
        List<List<Ran>> ran = new ArrayList<>();
        List<byte[]> traces = new ArrayList<>();
        for (int cpu = 0; cpu < 3; cpu++) {
            ran.add(scheduler.run(List.of(process(100 + cpu, 0, 2 + cpu)), kernel, 1, false));
            traces.add(new TraceUnit(CONTEXT_ID, false, false, random).encode(ran.getLast(), START));
        }
        EtmRecordings recording = recording(2, 3, CONTEXT_ID, 0, false, Map.of(100, 2, 101, 3, 102, 4));
        // The third CPU has a sink of its own, and so can have the id of the first.
        recording.traceId(0, 1, 77).traceId(1, 2, 77).traceId(2, 1, 88);
        recording
                .trace(1, 0, frames(Map.of(1, traces.get(0), 2, traces.get(1))))
                .trace(2, 0, frames(Map.of(1, traces.get(2))));
        Path file = recording.records.writeTo(folder.resolve("shared.data"));

        for (int cpu = 0; cpu < 3; cpu++) {
            assertSame(flow(file, "--cpu", cpu), expected(ran.get(cpu)));
        }
        assertSame(flow(file, "--trace-id", "2"), expected(ran.get(1)));
    }

    @Test
    void callsSamplesAndLiveTextNeedNothingOfTheirOwn() throws IOException {
        List<Ran> ran = scheduler.run(List.of(process(100, 0, 3)), kernel, 1, false);
        byte[] trace = new TraceUnit(CONTEXT_ID | TIMESTAMPS, false, true, random).encode(ran, START);
        Path file = recording(2, 1, CONTEXT_ID | TIMESTAMPS, 0, true, Map.of(100, 3))
                .trace(0, RAW, trace)
                .records
                .writeTo(folder.resolve("calls.data"));

        Run calls = Pugmark.run("flow", "-i", file, "--symfs", "/", "-k", kernel.file(), "--format", "calls");
        assertThat(calls.err()).contains("alternatives");
        assertThat(calls.out()).contains("handle_host", "collatz4").doesNotContain("lost", "unwound");
        assertThat(Pugmark.run("export", "-i", file, "--symfs", "/", "-k", kernel.file(), "--format", "folded")
                        .lines())
                .allMatch(stack -> stack.startsWith("program4;_start"))
                .anyMatch(stack -> stack.matches("program4;_start;ask;call_kernel;vector\\S*;handle_host\\S* \\d+"));
        List<String> branches = Pugmark.run(
                        "script", "-i", file, "--symfs", "/", "-k", kernel.file(), "--itrace=b", "-F", "flags,ip,addr")
                .lines();
        for (Map.Entry<String, String> kind :
                Map.of("syscall", "svc", "iret", "eret", "return", "ret").entrySet()) {
            assertThat(branches.stream()
                            .filter(line -> line.contains(" " + kind.getKey() + " "))
                            .count())
                    .as(kind.getKey())
                    .isEqualTo(ran.stream()
                            .filter(step -> step.mnemonic().equals(kind.getValue()))
                            .count());
        }
        assertThat(Pugmark.run("script", "-i", file, "--symfs", "/", "-k", kernel.file(), "--itrace=i10i", "-F", "ip")
                        .lines())
                .hasSize(ran.size() / 10);
        assertThat(Pugmark.run("script", "-i", file, "--itrace=qi", "-F", "ip").lines())
                .hasSizeGreaterThan(100);

        // A core file is the vmlinux with another type.
        byte[] core = Files.readAllBytes(kernel.file());
        core[16] = 4;
        Run live = Pugmark.run(
                "flow",
                "-i",
                file,
                "--symfs",
                "/",
                "--kcore",
                Files.write(folder.resolve("kcore"), core),
                "--format",
                "count",
                "--strict");
        assertThat(live.lines()).containsExactly("" + ran.size());
        assertThat(live.err()).doesNotContain("alternatives");
    }

    /** OpenCSD knows one address space, so it is asked once for each binary, and believed where that ran. */
    private static void confirm(List<Ran> ran, TraceUnit unit, byte[] trace, int configuration) throws IOException {
        for (Binary code :
                ran.stream().map(step -> step.who().code()).distinct().toList()) {
            List<List<Long>> contexts =
                    OpenCsd.decode(OpenCsd.snapshot(folder.resolve("confirm"), trace, configuration, 0, code));
            assertThat(contexts).hasSameSizeAs(unit.contextStarts);
            for (int i = 0; i < contexts.size(); i++) {
                List<Ran> part = ran.subList(
                        unit.contextStarts.get(i),
                        i + 1 < contexts.size() ? unit.contextStarts.get(i + 1) : ran.size());
                if (!part.isEmpty() && part.getFirst().who().code().equals(code)) {
                    assertThat(contexts.get(i))
                            .isEqualTo(part.stream().map(Ran::address).toList());
                }
            }
        }
    }

    /** The guest's processes 17 and 18 run two of the programs, and its kernel is where the host's is. */
    private List<Ran> virtualCpu(Path mount, int tid, int... programs) throws IOException {
        Path root = mount.resolve("" + tid);
        Binary guestKernel = Binary.kernel(root.resolve("vmlinux"), "handle_guest" + tid, tid / 100);
        List<List<Ran>> processes = new ArrayList<>();
        for (int i = 0; i < programs.length; i++) {
            Files.copy(PROGRAMS.get(programs[i]).file(), root.resolve("job" + i));
            Files.writeString(
                    Files.createDirectories(root.resolve("proc/" + (17 + i))).resolve("maps"),
                    "00400000-00401000 r-xp 00000000 fe:01 1234       /job" + i
                            + "\n00410000-00411000 rw-p 00000000 00:00 0\n");
            processes.add(process(tid, 17 + i, programs[i]));
        }
        return scheduler.virtualCpu(process(tid, 0, 2), scheduler.run(processes, guestKernel, 1, true));
    }

    private static List<Ran> process(int tid, int guestPid, int program) {
        return Scheduler.process(new Who(tid, guestPid, 0, PROGRAMS.get(program)), LOGS.get(program));
    }

    private byte[] frames(Map<Integer, byte[]> streams) {
        return EtmPackets.frames(new TreeMap<>(streams), random);
    }

    private EtmRecordings recording(
            int version, int cpus, int configuration, int speculation, boolean isEte, Map<Integer, Integer> programs) {
        EtmRecordings recording = new EtmRecordings(version, cpus, configuration, speculation, isEte);
        recording.records.mmap(
                Recordings.KERNEL, -1, Binary.KERNEL_BASE, 0x1000, Binary.KERNEL_BASE, "[kernel.kallsyms]_text");
        new TreeMap<>(programs).forEach((pid, program) -> {
            Path file = PROGRAMS.get(program).file();
            names.put(pid, file.getFileName().toString());
            recording
                    .records
                    .exec(pid, file.getFileName().toString())
                    .mmap(Recordings.USER, pid, Binary.USER_BASE, 0x1000, 0, file.toString());
        });
        return recording;
    }

    private String nameOf(Who who) {
        return who.guestPid() == 0
                ? requireNonNull(names.get(who.tid()))
                : "[guest/" + who.tid() + "/" + who.guestPid() + "]";
    }

    private List<String> expected(List<Ran> ran) {
        return ran.stream()
                .map(step -> String.join(
                        " ",
                        nameOf(step.who()),
                        "" + step.who().tid(),
                        Long.toHexString(step.address()),
                        step.who().code().at(step.address()).function()))
                .toList();
    }

    private static List<String> flow(Path file, Object... flags) {
        Object[] command = Stream.concat(
                        Stream.of("flow", "-i", file, "--symfs", "/", "-k", kernel.file(), "--strict"),
                        Stream.of(flags))
                .toArray();
        return instructionsOf(Pugmark.run(command));
    }

    private static List<String> instructionsOf(Run run) {
        List<String> instructions = new ArrayList<>();
        for (String line : run.lines()) {
            Matcher parts = LINE.matcher(line);
            if (parts.find()) {
                instructions.add(String.join(" ", parts.group(1), parts.group(2), parts.group(3), parts.group(4)));
            }
        }
        return instructions;
    }

    /** Shows only the place where two long lists part. */
    private static void assertSame(List<String> actual, List<String> expected) {
        int at = Arrays.mismatch(actual.toArray(), expected.toArray());
        if (at >= 0) {
            assertThat(actual.subList(Math.max(0, at - 5), Math.min(actual.size(), at + 5)))
                    .as("around line %d of %d", at, expected.size())
                    .isEqualTo(expected.subList(Math.max(0, at - 5), Math.min(expected.size(), at + 5)));
        }
    }
}
