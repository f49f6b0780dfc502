package dev.pugmark.e2e.flow.arm;

import static dev.pugmark.testkit.EtmRecordings.BROADCAST;
import static dev.pugmark.testkit.EtmRecordings.CONTEXT_ID;
import static dev.pugmark.testkit.EtmRecordings.CYCLES;
import static dev.pugmark.testkit.EtmRecordings.RAW;
import static dev.pugmark.testkit.EtmRecordings.RETURN_STACK;
import static dev.pugmark.testkit.EtmRecordings.TIMESTAMPS;
import static dev.pugmark.testkit.EtmRecordings.VMID;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Processes of the host. */
class AttributionTest extends WovenPrograms {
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
}
