package dev.pugmark.e2e.kernel;

import static dev.pugmark.e2e.kernel.Kernels.corpus;
import static dev.pugmark.e2e.kernel.Kernels.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.machine.image.LiveText;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.PtRecordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LiveTextTest {
    private static final long KERNEL = 0xffffffff81000000L;
    private static final long MODULE = 0xffffffffc0000000L;
    private static final long TRAMPOLINE = 0xffffffffc0100000L;

    @TempDir
    Path folder;

    private static List<Object> live(String name) {
        return List.of(
                "flow",
                "-i",
                corpus(name + "/perf.data"),
                "--symfs",
                corpus(name),
                "--kcore",
                corpus(name + "/kcore.zst"),
                "--kallsyms",
                corpus(name + "/kallsyms.zst"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"getpid", "mixed"})
    void liveTextGivesTheTruth(String name) throws IOException {
        Run flow = Pugmark.run(
                        "flow",
                        "-i",
                        corpus(name + "/perf.data"),
                        "--symfs",
                        corpus(name),
                        "--kcore",
                        corpus(name + "/kcore.zst"),
                        "--format",
                        "ip",
                        "--strict")
                .succeeded();
        assertThat(flow.out().equals(Files.readString(Kernels.unpack(name + "/truth", folder))))
                .isTrue();
    }

    @Test
    void readsPerfsKcoreDir() throws IOException {
        Path kept = Files.createDirectories(folder.resolve("run/kcore_dir"));
        Files.copy(corpus("getpid/perf.data"), folder.resolve("run/data"));
        Files.move(Kernels.unpack("getpid/kcore", folder), kept.resolve("kcore"));
        Files.move(Kernels.unpack("getpid/kallsyms", folder), kept.resolve("kallsyms"));
        Run flow = Pugmark.run("flow", "-i", folder.resolve("run"), "--symfs", corpus("getpid"), "--strict")
                .succeeded();
        assertThat(flow.lines()).anyMatch(line -> line.matches(".*syscall_enter_from_user_mode\\+0xc +sti"));
    }

    @Test
    void refusesTheTextOfAnotherBoot() {
        Run run = Pugmark.run(
                "flow",
                "-i",
                corpus("getpid/perf.data"),
                "--symfs",
                corpus("getpid"),
                "--kcore",
                corpus("mixed/kcore.zst"));
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains("is of another boot");
    }

    /** A NOP becomes a call of a new trampoline, which jumps into a module. The copy is from after that. */
    @Test
    void appliesPokesByTimeAndFollowsModulesAndTrampolines() throws IOException {
        Path kcore = Files.write(
                folder.resolve("kcore"),
                Boot.coreFile(new TreeMap<>(Map.of(
                        KERNEL,
                        HexFormat.of().parseHex("e8fbff0f3f" + "90" + "ffe0"),
                        MODULE,
                        HexFormat.of().parseHex("90c3")))));
        PtPackets packets = new PtPackets()
                .psb()
                .tsc(100)
                .mode(64)
                .psbEnd()
                .enable(KERNEL)
                .disable(0)
                .tsc(300)
                .enable(KERNEL)
                .tnt("T")
                .disable(0);
        byte[] recording = new PtRecordings(false, false)
                .at(1, 0)
                .kernelMapping("[kernel.kallsyms]_text", KERNEL, 4096)
                .kernelMapping("/lib/modules/demo.ko", MODULE, 4096)
                .at(200, 0)
                .kernelFunction("ftrace_trampoline", TRAMPOLINE, 5)
                .poke(TRAMPOLINE, "", "e9fbffefff")
                .poke(KERNEL, "0f1f440000", "e8fbff0f3f")
                .at(400, 0)
                .buffer(7, 0, packets.toBytes())
                .toBytes();
        List<Object> flow = List.of(
                "flow", "-i", Files.write(folder.resolve("perf.data"), recording), "--kcore", kcore, "--strict");
        assertThat(Pugmark.run(with(flow, "--format", "ip")).succeeded().lines().stream()
                        .map(line -> Long.parseUnsignedLong(line, 16)))
                .containsExactly(
                        KERNEL, KERNEL + 5, KERNEL + 6, KERNEL, TRAMPOLINE, MODULE, MODULE + 1, KERNEL + 5, KERNEL + 6);
        assertThat(Pugmark.run(with(flow)).out()).contains("ftrace_trampoline+0x0");
    }

    @Test
    void copiesOnlyTheCodeOutOfACoreFile() throws IOException {
        byte[] memory = new byte[1 << 20];
        new Random(1).nextBytes(memory);
        Path kcore = Files.write(
                folder.resolve("kcore"), Boot.coreFile(new TreeMap<>(Map.of(KERNEL, memory, MODULE, memory))));
        String kallsyms =
                "ffffffff81000000 T _stext\nffffffff81002001 T _etext\nffffffffc0005010 t work\t[demo]\nffffffffc0006100 d state\t[demo]\n";
        byte[] copy = LiveText.copy(
                kcore, new Kallsyms(Bytes.copyOf(kallsyms.getBytes(UTF_8), ByteOrder.LITTLE_ENDIAN, "kallsyms")));
        Path saved = Files.write(folder.resolve("copy"), copy);
        assertThat(Run.in(folder, Prerequisites.tool("readelf"), "-lW", saved)
                        .succeeded()
                        .out())
                .containsPattern("0xffffffff81000000 \\S+ 0x003000")
                .containsPattern("0xffffffffc0005000 \\S+ 0x002000");
        assertThat(Arrays.copyOfRange(copy, copy.length - 0x2000, copy.length))
                .isEqualTo(Arrays.copyOfRange(memory, 0x5000, 0x7000));
    }

    @Test
    void aSystemCallRunsFromItsInstructionToItsReturn() throws IOException {
        List<String> truth = Files.readAllLines(Kernels.unpack("getpid/truth", folder));
        int entry = truth.indexOf("ffffffffb3e00080");
        assertThat(Pugmark.run(with(live("getpid"), "--syscall", "getpid", "--format", "ip"))
                        .succeeded()
                        .lines())
                .isEqualTo(truth.subList(entry - 1, entry + 305));
        assertThat(Pugmark.run(with(live("getpid"), "--syscall", "getpid:1", "--format", "calls"))
                        .out())
                .startsWith("# getpid call 1, thread 1: 306 instructions\n")
                .contains("do_syscall_64");
        assertThat(Pugmark.run(with(live("getpid"), "--syscall", "getpid:2")).err())
                .contains("called only 1 time");
        Run none = Pugmark.run(with(live("getpid"), "--syscall", "read"));
        assertThat(none.err()).contains("It has: getpid");
        assertThat(none.status()).isEqualTo(1);
    }

    @Test
    void interruptsAreSetApart() {
        List<String> lines = Pugmark.run(with(live("mixed"), "--syscall", "read:2"))
                .succeeded()
                .lines();
        int firstInterrupt = IntStream.range(0, lines.size())
                .filter(i -> lines.get(i).startsWith("# interrupt 1 "))
                .findFirst()
                .orElseThrow();
        assertThat(lines.subList(0, firstInterrupt))
                .noneMatch(line -> line.contains("asm_exc_page_fault"))
                .last()
                .asString()
                .contains("sysret");
        assertThat(lines.get(firstInterrupt + 1)).contains("asm_exc_page_fault");
        long listed = lines.stream()
                .filter(line -> line.matches(".* \\p{XDigit}{6,16} \\S+ .*")
                        && !line.startsWith("#")
                        && !line.contains("[interrupt"))
                .count();
        assertThat(Pugmark.run(with(live("mixed"), "--syscall", "read:2", "--format", "count"))
                        .out())
                .isEqualTo(listed + "\n");
    }
}
