package dev.pugmark.e2e.kernel;

import static dev.pugmark.e2e.kernel.Kernels.corpus;
import static dev.pugmark.e2e.kernel.Kernels.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.machine.image.Vmlinux;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InferenceTest {
    @TempDir
    static Path folder;

    private static Path vmlinux;

    @BeforeAll
    static void unpackKernel() {
        vmlinux = Kernels.unpack("vmlinux", folder);
    }

    private static List<Object> flags(String name, Object... command) {
        return List.of(with(
                List.of(command), "-i", corpus(name + "/perf.data"), "--symfs", corpus(name), "--vmlinux", vmlinux));
    }

    @ParameterizedTest
    @CsvSource({"getpid, 0.90", "mixed, 0.99"})
    void decodesWithoutLiveTextAndExactlyOnceAssumptionsAreOverruled(String name, double share) throws IOException {
        List<String> truth = Files.readAllLines(Kernels.unpack(name + "/truth", folder));
        Run inferred = Pugmark.run(with(flags(name, "flow"), "--format", "ip", "--strict"))
                .succeeded();
        assertThat(Kernels.shared(inferred.lines(), truth)).isGreaterThanOrEqualTo(share);
        assertThat(inferred.err()).contains("kernel patches are inferred", "from the recording");

        Run live = Pugmark.run(with(flags(name, "kernel", "patches"), "--all", "--kcore", corpus(name + "/kcore.zst")))
                .succeeded();
        assertThat(live.out()).contains("the tables do not explain 0\n");
        Map<String, Map<?, ?>> decisions =
                Kernels.decisions(Pugmark.run(with(flags(name, "kernel", "patches"), "--json")));
        List<String> assumed = live.lines().stream()
                .filter(line -> "assumed"
                        .equals(decisions
                                .getOrDefault(line.split("=", -1)[0], Map.of())
                                .get("status")))
                .toList();
        Run overruled = Pugmark.run(with(
                        flags(name, "flow"),
                        "--format",
                        "ip",
                        "--assume",
                        Files.write(folder.resolve(name + ".assume"), assumed)))
                .succeeded();
        assertThat(assumed).isNotEmpty();
        assertThat(overruled.lines().equals(truth)).isTrue();

        assertProofsAgreeWithLiveText(decisions, Kernels.unpack(name + "/kcore", folder));
        assertVerdictsAgree(decisions, corpus(name + "/variants.tsv"));
    }

    /** Reads the core file itself: its one segment starts at 0x1000. */
    private static void assertProofsAgreeWithLiveText(Map<String, Map<?, ?>> decisions, Path kcore) throws IOException {
        ByteBuffer core = ByteBuffer.wrap(Files.readAllBytes(kcore)).order(ByteOrder.LITTLE_ENDIAN);
        Set<Object> doubtful = new HashSet<>();
        Map<Object, Object> proved = new HashMap<>();
        for (Map<?, ?> decision : decisions.values()) {
            for (Object item : (List<?>) decision.get("sites")) {
                Map<?, ?> site = (Map<?, ?>) item;
                if (decision.get("status").equals("proved")) {
                    proved.put(site.get("address"), site.get("bytes"));
                } else if (Set.copyOf(((Map<?, ?>) site.get("bytes_by_value")).values())
                                .size()
                        > 1) {
                    doubtful.add(site.get("address"));
                }
            }
        }
        proved.keySet().removeAll(doubtful);
        assertThat(proved).hasSizeGreaterThan(10).allSatisfy((address, bytes) -> {
            int at = (int) (Long.parseUnsignedLong(((String) address).substring(2), 16) - core.getLong(64 + 16))
                    + 0x1000;
            assertThat(HexFormat.of().formatHex(core.array(), at, at + ((String) bytes).length() / 2))
                    .isEqualTo(bytes);
        });
    }

    private static void assertVerdictsAgree(Map<String, Map<?, ?>> decisions, Path variants) throws IOException {
        for (String row : Files.readAllLines(variants)) {
            String[] fields = row.split("\t", -1);
            String[] change = fields[1].split(" ", -1);
            String name = switch (fields[0]) {
                case "alternative" -> "feature:" + change[1];
                case "jump-label" -> "key:" + change[0];
                case "static-call" -> "call:" + change[0];
                default -> fields[0];
            };
            if (fields[4].equals("rejected")) {
                assertThat(decisions.get(name).get("status")).as(row).isEqualTo("proved");
            } else if (fields[0].equals("jump-label")) {
                assertThat(decisions.get(name).get("status")).as(row).isEqualTo("assumed");
            }
        }
    }

    @Test
    void marksWhatRestsOnAnAssumptionAndTakesEvidence() {
        List<String> lines =
                Pugmark.run(with(flags("getpid", "flow"))).succeeded().lines();
        assertThat(lines)
                .filteredOn(line -> line.contains("# assumed: key:randomize_kstack_offset=on"))
                .hasSizeGreaterThanOrEqualTo(14);
        assertThat(lines)
                .filteredOn(line -> line.contains("syscall_enter_from_user_mode+0xc "))
                .singleElement()
                .asString()
                .endsWith("sti  # vmlinux ffffffff81a0e72c");
        Run without = Pugmark.run(with(
                        flags("getpid", "flow"),
                        "--format",
                        "count",
                        "--boot-options",
                        "quiet randomize_kstack_offset=off"))
                .succeeded();
        assertThat(without.out()).isEqualTo((309 - 14) + "\n");
    }

    @Test
    void theGivenKernelCoversOnlyItsOwnAddresses() {
        Run script = Pugmark.run(with(flags("getpid", "script"), "--itrace=b")).succeeded();
        assertThat(script.out()).contains("do_syscall_64").doesNotContain("fixed_percpu_data");
        assertThat(script.err()).doesNotContain("nothing says where it was loaded");
    }

    @Test
    void saysWhenThereAreTooManyBranchesBetweenTwoPsbs() throws IOException {
        String psb = "0282".repeat(8) + "0223";
        String sixTakenBranches = "fe";
        for (int packets : new int[] {170_000, 180_000}) {
            Path trace = Files.write(
                    folder.resolve(packets + ".pt"), HexFormat.of().parseHex(psb + sixTakenBranches.repeat(packets)));
            String remarks = Pugmark.run("kernel", "patches", "--pt", trace, "--vmlinux", vmlinux)
                    .succeeded()
                    .err();
            assertThat(remarks.contains("in 1 place the trace has more than 1048576 branches"))
                    .isEqualTo(6 * packets > 1 << 20);
        }
    }

    @Test
    void aWrongAssumptionIsReportedAndAWrongNameRefused() {
        Run wrong = Pugmark.run(
                with(flags("getpid", "flow"), "--format", "count", "--strict", "--assume", "paravirt=unpatched"));
        assertThat(wrong.status()).isEqualTo(1);
        assertThat(wrong.err()).contains("no choice of them fits the trace");
        assertThat(Pugmark.run(with(flags("getpid", "flow"), "--assume", "key:nothing=on"))
                        .err())
                .contains("no such decision");
        assertThat(Pugmark.run(with(flags("getpid", "flow"), "--assume", "feature:pti=maybe"))
                        .err())
                .contains("feature:7*32+11 can be off or on");
    }

    @Test
    void findsTheOffsetInKallsymsOrInTheTraceAlone() {
        List<Object> raw = List.of("kernel", "patches", "--pt", corpus("mixed/trace-pop.pt"), "--vmlinux", vmlinux);
        assertThat(Pugmark.run(with(raw)).succeeded().out())
                .startsWith("# KASLR offset 0x11000000, from the entry points")
                .doesNotContain("no choice fits");
        raw = List.of("kernel", "patches", "--pt", corpus("getpid/trace.pt"), "--vmlinux", vmlinux);
        assertThat(Pugmark.run(with(raw, "--kallsyms", corpus("getpid/kallsyms.zst")))
                        .out())
                .startsWith("# KASLR offset 0x32200000, from kallsyms");
        assertThat(Pugmark.run(with(raw, "--kaslr", "200000")).out())
                .startsWith("# KASLR offset 0x200000, from --kaslr");
    }

    @Test
    void doubtsAnOffsetThatTheTraceSpeaksAgainst() {
        String doubt = "--kaslr 0x32000000 is probably wrong: the entry points in the trace give 0x32200000";
        assertThat(Pugmark.run(with(flags("getpid", "explain"), "--kaslr", "32000000"))
                        .out())
                .contains(doubt);
        assertThat(Pugmark.run(with(flags("getpid", "flow"), "--kaslr", "32000000"))
                        .err())
                .contains(doubt, " 0 proved");
        assertThat(Pugmark.run(with(flags("getpid", "explain"), "--kaslr", "32200000"))
                        .succeeded()
                        .out())
                .doesNotContain("Warning");
    }

    /** A conditional branch stands in the place of {@code sysretq}, as if in another build. */
    @Test
    void provesNothingOverAKernelThatCannotFit() throws IOException {
        ElfFile elf = Vmlinux.open(vmlinux);
        byte[] kernel = Files.readAllBytes(vmlinux);
        Section text = requireNonNull(elf.section(".text"));
        int entry = (int) (text.offset() + 0xffffffff81c00000L - text.address());
        int sysret =
                entry + HexFormat.of().formatHex(kernel, entry, entry + 0x400).indexOf("480f07") / 2;
        System.arraycopy(new byte[] {0x74, 0, (byte) 0xcc}, 0, kernel, sysret, 3);
        List<Object> flags = List.of(
                "--pt", corpus("getpid/pt.log"), "--vmlinux", Files.write(folder.resolve("other-vmlinux"), kernel));
        assertThat(Pugmark.run(with(List.of("kernel", "patches"), flags.toArray()))
                        .out())
                .contains(": 0 proved", "no choice fits");
        assertThat(Pugmark.run(with(List.of("explain"), flags.toArray())).out())
                .contains("however it is patched, this kernel contradicts the trace");

        Path cut = Files.write(folder.resolve("cut-vmlinux"), Arrays.copyOf(kernel, 1 << 22));
        assertThat(Pugmark.run("explain", "--pt", corpus("getpid/pt.log"), "--vmlinux", cut)
                        .err())
                .contains(cut + " is cut short");
    }

    @Test
    void saysWhatIsMissingOrWithoutEffect() throws IOException {
        List<String> dump = new ArrayList<>(Files.readAllLines(corpus("getpid/pt.log")));
        Path listing = Files.writeString(folder.resolve("short.txt"), "ffffffff81000000:\tc3\tret\n");
        Run whole = Pugmark.run("explain", "--pt", corpus("getpid/pt.log"), "--image", listing, "--kaslr", "32200000");
        assertThat(whole.out()).startsWith("Nothing can be compared");
        assertThat(whole.err()).doesNotContain("packets are missing");
        dump.removeIf(line -> line.contains(" TNT "));
        Path holed = Files.write(folder.resolve("holed.log"), dump);
        assertThat(Pugmark.run("explain", "--pt", holed, "--image", listing, "--kaslr", "32200000")
                        .err())
                .contains("packets are missing, first before line");
        assertThat(Pugmark.run(with(
                                flags("getpid", "flow"),
                                "--kcore",
                                corpus("getpid/kcore.zst"),
                                "--assume",
                                "paravirt=unpatched"))
                        .err())
                .contains("--assume has no effect");
    }

    @Test
    void explainDoesNotPassLiveTextOffAsTheCodeOnDisk() {
        Run run = Pugmark.run(
                "explain",
                "-i",
                corpus("getpid/perf.data"),
                "--symfs",
                corpus("getpid"),
                "--kcore",
                corpus("getpid/kcore.zst"));
        assertThat(run.succeeded().out())
                .startsWith("The trace and the code never contradict each other, in 309 instructions")
                .contains("the kernel's live text", "--vmlinux");
    }

    @Test
    void refusesAnotherBuildUnlessForced() throws IOException {
        byte[] recording = Files.readAllBytes(corpus("getpid/perf.data"));
        recording[HexFormat.of().formatHex(recording).indexOf("272750d74aecb5dc") / 2] ^= 1;
        List<Object> flow = List.of(
                "flow",
                "-i",
                Files.write(folder.resolve("other.data"), recording),
                "--symfs",
                corpus("getpid"),
                "--vmlinux",
                vmlinux,
                "--format",
                "count");
        Run refused = Pugmark.run(with(flow));
        assertThat(refused.status()).isNotZero();
        assertThat(refused.err()).contains("is another build", "--force");
        assertThat(Pugmark.run(with(flow, "--force")).succeeded().out()).isEqualTo("309\n");
    }

    /** The boot image is made here: setup code that says where the payload is, around the stripped kernel. */
    @Test
    void takesAVmlinuzByItsBuiltInSymbols() throws IOException {
        Run.in(folder, Prerequisites.tool("objcopy"), "-S", "-R", ".comment", vmlinux, "stripped")
                .succeeded();
        Run.in(folder, "zstd", "-qf1", "stripped").succeeded();
        byte[] payload = Files.readAllBytes(folder.resolve("stripped.zst"));
        ByteBuffer image = ByteBuffer.allocate(1024 + payload.length + 4).order(ByteOrder.LITTLE_ENDIAN);
        image.put(0x1f1, (byte) 1)
                .put(0x202, "HdrS".getBytes(UTF_8))
                .putInt(0x24c, payload.length + 4)
                .put(1024, payload);
        Run flow = Pugmark.run(
                        "flow",
                        "-i",
                        corpus("getpid/perf.data"),
                        "--symfs",
                        corpus("getpid"),
                        "--vmlinux",
                        Files.write(folder.resolve("vmlinuz"), image.array()),
                        "--format",
                        "ip")
                .succeeded();
        assertThat(flow.lines()).isEqualTo(Files.readAllLines(Kernels.unpack("getpid/truth", folder)));
    }

    @Test
    void explainsTheDisagreement() {
        Run run = Pugmark.run("explain", "--pt", corpus("getpid/pt.log"), "--vmlinux", vmlinux)
                .succeeded();
        assertThat(run.out())
                .contains(
                        "syscall_enter_from_user_mode+0xc",
                        "0x32200000",
                        "expected a TIP, found a TNT",
                        "paravirt patching",
                        "sti; a nop",
                        "entry_SYSCALL_64_after_hwframe+0x5a",
                        "--kcore");
        assertThat(run.lines()).hasSizeLessThan(30);
        assertThat(Pugmark.run(with(flags("mixed", "explain"))).succeeded().out())
                .contains("exc_page_fault+0xc", "error_entry+0x53");
    }

    @ParameterizedTest
    @ValueSource(strings = {"att", "intel"})
    void findsTheSameSiteInAListing(String syntax) throws IOException {
        StringBuilder listing = new StringBuilder("\ufeffWhat I saved:\n");
        for (String range : List.of("0xffffffff81c00000 0xffffffff81c01000", "0xffffffff81a0a000 0xffffffff81a10000")) {
            listing.append(Run.in(
                            folder,
                            Prerequisites.tool("objdump"),
                            "-d",
                            "-M",
                            syntax,
                            "--start-address=" + range.substring(0, 18),
                            "--stop-address=" + range.substring(19),
                            vmlinux)
                    .succeeded()
                    .out());
        }
        Path saved = Files.writeString(
                folder.resolve(syntax + ".txt"),
                listing.toString().replace("\n", "\r\n").replace("\t", syntax.equals("att") ? "\t" : "    "));
        List<Object> explain = List.of("explain", "--pt", corpus("getpid/pt.log"), "--image", saved);
        String out =
                Pugmark.run(with(explain, "--kaslr", "0x32200000")).succeeded().out();
        assertThat(out)
                .contains(
                        "syscall_enter_from_user_mode+0xc",
                        "expected a TIP, found a TNT",
                        "paravirt patching",
                        "cannot be known without");
        assertThat(Pugmark.run(with(explain)).out()).isEqualTo(out);
    }
}
