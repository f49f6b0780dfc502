package dev.pugmark.e2e.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code flow --packets}, and what {@code explain} says to someone who has only a dump and a listing. */
class PacketsBesideCodeTest {
    private static final int COLUMN = 33;
    private static final Pattern NOTE = Pattern.compile("^0x(\\p{XDigit}+) +([A-Za-z][\\w.-]*)( [TNE\\[\\]]+(?= |$))?");

    @TempDir
    static Path folder;

    private static Path vmlinux;

    @BeforeAll
    static void unpack() {
        vmlinux = Kernels.unpack("vmlinux", folder);
    }

    @Test
    void eachPacketHasItsLineAndEachPatchWhatIsOnDisk() throws IOException {
        Path log = Kernels.corpus("getpid/pt.log");
        List<String> dump = Files.readAllLines(log);
        List<String> lines = Pugmark.run(
                        "flow",
                        "--packets",
                        "--pt",
                        log,
                        "--vmlinux",
                        vmlinux,
                        "--image",
                        Kernels.corpus("getpid/program"))
                .succeeded()
                .lines();

        assertThat(lines)
                .filteredOn(line -> line.startsWith("line "))
                .hasSizeGreaterThan(60)
                .allSatisfy(line -> {
                    String[] words = line.replaceAll("[\\[\\]]", "").split(" +", -1);
                    assertThat(dump.get(Integer.parseInt(words[1]) - 1))
                            .containsIgnoringCase(words[2].equals("TNT") ? "TNT " + words[3] : words[2]);
                });
        assertThat(lines)
                .anyMatch(line -> line.matches("line 104 +TIP ffffffffb3e00080 .* syscall"))
                .anyMatch(
                        line -> line.matches("line 105 +TNT \\[N]TNNNN .*syscall_enter_from_user_mode\\+0x23 +jne .*"))
                .anyMatch(line ->
                        line.matches(".* sti .*# patched \\(paravirt patching\\); on disk: callq .*pv_ops\\+0x100\\)"))
                .anyMatch(line ->
                        line.matches(".* ret .*# patched \\(return thunk\\); on disk: jmp __x86_return_thunk.*"));
    }

    /** The corpus's README counts the executions of patched code: 31, of which 2 are only relocated. */
    @Test
    void overLiveTextEveryPatchedInstructionIsMarked() {
        Path example = Kernels.corpus("getpid");
        List<String> lines = Pugmark.run(
                        "flow",
                        "--packets",
                        "-i",
                        example.resolve("perf.data"),
                        "--symfs",
                        example,
                        "--vmlinux",
                        vmlinux,
                        "--kcore",
                        example.resolve("kcore.zst"),
                        "--syscall",
                        "getpid")
                .succeeded()
                .lines();

        assertThat(lines).filteredOn(line -> line.contains("# patched")).hasSize(29);
        assertThat(lines.getLast()).matches("0x3d +TIP 4003d7 .* sysretq.*");
    }

    @Test
    void aListingWillDoForTheKernel() throws IOException {
        StringBuilder text = new StringBuilder();
        for (long start : new long[] {0xffffffff81c00000L, 0xffffffff81a0b000L, 0xffffffff81a0e000L}) {
            text.append(Run.in(
                            folder,
                            Prerequisites.tool("objdump"),
                            "-d",
                            "--start-address=0x" + Long.toHexString(start),
                            "--stop-address=0x" + Long.toHexString(start + 0x1000),
                            vmlinux)
                    .succeeded()
                    .out());
        }
        Path listing = Files.writeString(folder.resolve("listing.txt"), text);
        Path log = Kernels.corpus("getpid/pt.log");

        assertThat(Pugmark.run("explain", "--pt", log, "--vmlinux", listing)
                        .succeeded()
                        .out())
                .contains(
                        "disagree at syscall_enter_from_user_mode+0xc",
                        "at line 105 of " + log,
                        "TNT NTNNNN: expected a TIP");
        assertThat(Pugmark.run("explain", "-i", Kernels.corpus("getpid/perf.data"), "--vmlinux", listing)
                        .succeeded()
                        .out())
                .contains("disagree at syscall_enter_from_user_mode+0xc", "0x32200000");
        assertThat(Pugmark.run("flow", "--packets", "--pt", log, "--vmlinux", listing)
                        .succeeded()
                        .out())
                .containsPattern("line 105 +TNT NTNNNN\n.*\\[gap: trace and code disagree .* instruction 'callq \\*");
    }

    @Test
    void explainNeedsNoKnowledgeOfTheTables() {
        assertThat(Pugmark.run("explain", "--pt", Kernels.corpus("getpid/pt.log"), "--vmlinux", vmlinux, "--all")
                        .out())
                .contains(
                        "did not run as a paravirtual guest of Xen", "5 nops of 1 byte on disk ran as a nop of 5 bytes")
                .doesNotContain("feature:", "->");
    }

    /** From hardware, with timing packets, interrupts and several chunks. */
    @ParameterizedTest
    @ValueSource(strings = {"static-c", "static-cxx"})
    void everyPacketAndEveryBitIsShownOnceAndTheFlowIsTheSame(String name) throws IOException {
        Path example = Prerequisites.corpus("intel-pt/" + name);
        List<Object> flow;
        try (Stream<Path> images = Files.list(example.resolve("images"))) {
            flow = List.of(
                    "flow",
                    "--pt",
                    example.resolve("trace.pt"),
                    "--image",
                    images.findFirst().orElseThrow());
        }
        Map<String, String> expected = new HashMap<>();
        for (String line :
                Pugmark.run(Kernels.with(flow, "--format", "packets")).lines()) {
            String[] fields = line.split("\t", -1);
            if (!fields[1].equals("pad")) {
                expected.put(fields[0], fields[1].startsWith("tnt") ? fields[2] : "-");
            }
        }
        List<String> lines =
                Pugmark.run(Kernels.with(flow, "--packets")).succeeded().lines();

        Map<String, String> shown = new HashMap<>();
        for (String line : lines) {
            Matcher note = NOTE.matcher(line);
            if (note.find()) {
                String bits = note.group(3);
                shown.merge(
                        note.group(1),
                        bits == null ? "-" : bits.replaceAll(".*\\[|].*", "").strip(),
                        String::concat);
            }
        }
        assertThat(shown.equals(expected))
                .as("the packets beside the flow are those of the stream")
                .isTrue();
        assertThat(withoutPackets(lines).equals(Pugmark.run(flow.toArray()).lines()))
                .as("the flow is the same")
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"ptm-snowball, 10", "ete-cid-vmid, 02", "ete-spec-1, 01"})
    void armsAtomsStandBesideTheirBranches(String example, String id) {
        List<Object> flow = List.of(
                "flow", "--arm-snapshot", Prerequisites.corpus("coresight/" + example + "/snapshot"), "--trace-id", id);
        List<String> ends = Pugmark.run(Kernels.with(flow, "--format", "ranges")).succeeded().lines().stream()
                .map(line -> line.split(" ", -1))
                .filter(fields -> fields[0].equals("range") && !fields[6].equals("other"))
                .map(fields -> fields[5] + Long.toHexString(Long.parseUnsignedLong(fields[2], 16) - 4))
                .toList();

        assertThat(Pattern.compile("atoms [EN]*\\[([EN])].* (\\p{XDigit}+) \\[unknown]  ")
                        .matcher(Pugmark.run(Kernels.with(flow, "--packets")).out())
                        .results()
                        .map(found -> found.group(1) + found.group(2)))
                .isNotEmpty()
                .isEqualTo(ends);
    }

    private static List<String> withoutPackets(List<String> lines) {
        return lines.stream()
                .filter(line -> line.length() > COLUMN && line.charAt(COLUMN - 1) == ' ')
                .map(line -> line.substring(COLUMN))
                .toList();
    }
}
