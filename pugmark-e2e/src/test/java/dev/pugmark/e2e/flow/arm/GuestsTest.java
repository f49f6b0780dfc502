package dev.pugmark.e2e.flow.arm;

import static dev.pugmark.testkit.EtmRecordings.CONTEXT_ID;
import static dev.pugmark.testkit.EtmRecordings.CYCLES;
import static dev.pugmark.testkit.EtmRecordings.RAW;
import static dev.pugmark.testkit.EtmRecordings.TIMESTAMPS;
import static dev.pugmark.testkit.EtmRecordings.VMID;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Guests and their monitors, under a kernel at EL2. */
class GuestsTest extends WovenPrograms {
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
}
