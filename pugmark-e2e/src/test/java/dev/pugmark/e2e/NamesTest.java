package dev.pugmark.e2e;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Programs;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding the right file for a mapping, and names in it. */
class NamesTest {
    private static final long BASE = 0x1000_0000;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "gcc, -fuse-ld=bfd", "gcc, -fuse-ld=bfd -no-pie", "gcc, -fuse-ld=gold", "gcc, -fuse-ld=lld",
                "gcc, -fuse-ld=lld -no-pie",
        "gcc, '-fcf-protection -Wl,-z,ibtplt'", "gcc, -m32 -shared -fPIC -nostdlib", "aarch64-linux-gnu-gcc, -pie",
                "s390x-linux-gnu-gcc, -pie", "s390x-linux-gnu-gcc, -m31 -shared -fPIC -nostdlib"
    })
    void functionsAndStubsAreNamedAsByObjdump(String compiler, String flags) throws IOException {
        Files.writeString(folder.resolve("calls.c"), """
                int puts(const char *), atoi(const char *);
                __attribute__((noipa)) static int inner(const char *s) { return puts(s) + 1; }
                int main(int n, char **v) { return inner(v[0]) + atoi(v[1]); }
                """);
        Run.in(
                        folder,
                        Stream.concat(
                                        Stream.of(Prerequisites.tool(compiler), "-O1", "calls.c", "-o", "calls"),
                                        Stream.of(flags.split(" ")))
                                .toArray())
                .succeeded();
        String listing = Run.in(folder, Prerequisites.tool(compiler.replace("gcc", "objdump")), "-dF", "calls")
                .succeeded()
                .out();
        Recordings recording =
                mapped(folder.resolve("calls"), folder.resolve("calls").toString());
        List<String> expected = new ArrayList<>();
        Pattern.compile("(?m)^\\w+ <(main|inner|\\w+@plt)> \\(File Offset: 0x(\\w+)\\):")
                .matcher(listing)
                .results()
                .forEach(label -> {
                    recording.sample(USER, 1, BASE + Long.parseLong(label.group(2), 16) + 2);
                    expected.add(label.group(1) + "+0x2");
                });
        assertThat(expected).contains("main+0x2", "inner+0x2");
        assertThat(names(recording).lines().stream().map(line -> line.strip().split(" ", 2)[1]))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "objcopy --add-gnu-debuglink=work.debug work; mv work work.debug root",
                "objcopy --add-gnu-debuglink=work.debug work; mkdir -p root/opt/.debug; mv work root/opt; mv work.debug root/opt/.debug",
                "mv work root; mkdir -p root/usr/lib/debug/.build-id/$A; objcopy --compress-debug-sections=zlib work.debug root/usr/lib/debug/.build-id/$A/$B.debug",
                "mv work root; objcopy --compress-debug-sections=zlib-gnu work.debug root/$B.debug",
                "mkdir -p root/.debug/.build-id/$A/$B; mv work root/.debug/.build-id/$A/$B/elf; mv work.debug root/.debug/.build-id/$A/$B/debug",
                "mv work root; cp work.debug twin; mv work.debug root/$B.debug; dwz -m root/shared -M shared root/$B.debug twin",
                "xz -c full > root/work"
            })
    void debugFilesAreFoundWhereTheyAreKept(String layout) throws IOException {
        Stream.of("objcopy", "dwz", "xz").forEach(Prerequisites::tool);
        Path full = Programs.build(folder, "full");
        String id = Programs.buildId(full);
        shell("A=" + id.substring(0, 2) + " B=" + id.substring(2)
                + "; mkdir root; objcopy --only-keep-debug full work.debug; strip full -o work; " + layout);
        Recordings recording = mapped(full, "/opt/work").sample(USER, 1, BASE + Programs.addressOf(full, "hidden"));
        for (int offset = 0; offset < 64; offset++) {
            recording.sample(USER, 1, BASE + Programs.addressOf(full, "leaf") + offset);
        }
        Run report = Pugmark.run(
                "report",
                "-i",
                recording.writeTo(folder.resolve("perf.data")),
                "--symfs",
                folder.resolve("root"),
                "-s",
                "sym,srcline",
                "--no-children",
                "-g",
                "none");
        assertThat(report.succeeded().out())
                .containsPattern("hidden +work.c:5")
                .containsPattern("spin \\(inlined\\) +work.c:4");
        assertThat(report.err()).isEmpty();
    }

    @Test
    void miniDebugInfoNamesWhatIsNotExported() throws IOException {
        Path full = Programs.build(folder, "full");
        shell("strip full -o work; cp work bare; objcopy --only-keep-debug full mini; objcopy -S -K hidden mini; "
                + Prerequisites.tool("xz") + " mini; objcopy --add-section .gnu_debugdata=mini.xz work");
        long hidden = BASE + Programs.addressOf(full, "hidden");
        assertThat(names(mapped(full, folder + "/work").sample(USER, 1, hidden)).out())
                .contains("hidden+0x0");
        Recordings ofBare = mapped(full, folder + "/bare").sample(USER, 1, hidden);
        assertThat(names(ofBare).err()).contains("it is stripped").doesNotContain("/usr/lib/debug/");
        Run bare = names(ofBare, "-v");
        assertThat(bare.out()).contains("[unknown]");
        assertThat(bare.err())
                .hasLineCount(1)
                .contains("1 sample (100.00%)", "it is stripped", "/usr/lib/debug/", "Install its debug package");
    }

    @Test
    void aFileOfAnotherBuildIsNotUsed() throws IOException {
        Path work = Programs.build(folder, "work");
        Recordings recording = mapped(work, work.toString()).sample(USER, 1, BASE + Programs.addressOf(work, "leaf"));
        Programs.build(folder, "work", "-O1");
        Run run = names(recording, "-v");
        assertThat(run.out()).contains("[unknown]");
        assertThat(run.err())
                .hasLineCount(1)
                .contains("is another build", Programs.buildId(work), "Looked in", "--symfs DIR");
    }

    @Test
    void withoutABuildIdAnotherMachinesPathIsUsedOnlyOnRequest() throws IOException {
        Path work = Programs.build(folder, "work");
        Recordings recording = new Recordings()
                .mmap(USER, 1, BASE, 0x10000, 0, work.toString())
                .sample(USER, 1, BASE + Programs.addressOf(work, "leaf"));
        assertThat(names(recording).err()).contains("does not seem to be from this machine");
        Run forced = names(recording, "--symfs", "/");
        assertThat(forced.out()).contains("leaf+0x0");
        assertThat(forced.err()).contains("is used unchecked");
    }

    @Test
    void aBinaryReplacedWhilePerfRecordedGetsNoWrongNames() throws IOException {
        Programs.build(folder, "work");
        Programs.build(folder, "other", "-O0");
        Path recording = Programs.recordWithPerf(folder, "perf.data", "sh", "-c", "./work; mv other work");
        Run report = Pugmark.run("report", "-i", recording, "--dsos", "work", "-s", "sym", "-q");
        assertThat(report.lines().stream().filter(line -> !line.isEmpty()))
                .isNotEmpty()
                .allMatch(line -> line.contains("[.] 0x"));
        assertThat(report.err()).contains("replaced while it was being recorded");
    }

    @Test
    void aPathThatIsAFifoIsNeverOpened() {
        shell("mkfifo fifo");
        assertThat(names(new Recordings()
                                .mmap(USER, 1, BASE, 0x1000, 0, folder + "/fifo", "12345678")
                                .sample(USER, 1, BASE))
                        .err())
                .contains("was not found");
    }

    @Test
    void vmlinuxIsMovedToWhereTheKernelRan() throws IOException {
        Path vmlinux = Programs.build(folder, "vmlinux", "-no-pie");
        long text = 0xffffffff9a000000L;
        long leaf = text + Programs.addressOf(vmlinux, "leaf") - Programs.addressOf(vmlinux, "_init");
        Function<String, Recordings> recording = id -> new Recordings()
                .mmap(KERNEL, -1, text, 0x10000, text, "[kernel.kallsyms]_init", id)
                .sample(KERNEL, 1, leaf + 1);
        assertThat(names(recording.apply(Programs.buildId(vmlinux)), "--symfs", folder, "--vmlinux", "/vmlinux")
                        .out())
                .contains("leaf+0x1");
        Run wrong = Pugmark.run(
                "script",
                "-i",
                recording.apply("0badbad0").writeTo(folder.resolve("wrong.data")),
                "--vmlinux",
                vmlinux);
        assertThat(wrong.status()).isEqualTo(1);
        assertThat(wrong.err()).contains("is another build");
    }

    @Test
    void aCallAtTheVeryEndOfAFunctionIsInThatFunction() throws IOException {
        Files.writeString(folder.resolve("end.s"), """
                .text
                .type dies, @function; dies: call next; .size dies, . - dies
                .type next, @function; next: ret; .size next, . - next
                """);
        shell(Prerequisites.tool("gcc") + " -shared -nostdlib end.s -o end");
        long next = BASE + Programs.addressOf(folder.resolve("end"), "next");
        Path file = mapped(folder.resolve("end"), folder + "/end")
                .sample(USER, 1, next, next)
                .writeTo(folder.resolve("perf.data"));
        assertThat(Pugmark.run("export", "--format", "folded", "-i", file).lines())
                .containsExactly(":1;dies;next 1");
    }

    @Test
    void aProcessInAnotherMountNamespaceIsNamedFromItsOwnFiles() throws Exception {
        Path work = Programs.build(folder, "work");
        Path inside = Files.createDirectory(folder.resolve("inside"));
        Prerequisites.require(
                Run.in(folder, Prerequisites.tool("unshare"), "-m", "true").status() == 0,
                "no mount namespace can be made here");
        Process container = Run.start(new ProcessBuilder(
                        "unshare", "-m", "sh", "-c", "mount -t tmpfs none inside && cp work inside && echo && exec cat")
                .directory(folder.toFile()));
        try {
            assertThat(container.getInputStream().read()).isEqualTo('\n');
            int pid = (int) container.pid();
            Recordings recording = new Recordings()
                    .mmap(USER, pid, BASE, 0x10000, 0, inside + "/work", Programs.buildId(work))
                    .sample(USER, pid, BASE + Programs.addressOf(work, "leaf"));
            assertThat(inside).isEmptyDirectory();
            assertThat(names(recording).out()).contains("leaf+0x0");
        } finally {
            container.destroy();
            container.waitFor();
        }
    }

    @Test
    void splitDwarfIsFoundOrItsAbsenceIsTold() throws IOException {
        Files.writeString(folder.resolve("s.c"), """
                volatile int v;
                static inline void inner(void) { v = 1; }
                void _start(void) { inner(); }
                """);
        shell(Prerequisites.tool("gcc")
                + " -g -O2 -gsplit-dwarf -nostdlib -fcf-protection=none -c s.c && gcc -nostdlib s.o -o s");
        Path program = folder.resolve("s");
        Path file = mapped(program, program.toString())
                .sample(USER, 1, BASE + Programs.addressOf(program, "_start"))
                .writeTo(folder.resolve("perf.data"));
        Object[] script = {"script", "--inline", "-F", "ip,sym", "-i", file};
        assertThat(Pugmark.run(script).out()).contains("inner");
        shell("mv s.dwo kept; sed -i s/inner/other/g s.c; gcc -g -O2 -gsplit-dwarf -c s.c");
        Run stale = Pugmark.run(script);
        assertThat(stale.out()).contains("_start").doesNotContain("inner", "other");
        assertThat(stale.err()).contains("has split DWARF, and .dwo files of it are missing or of another build");
        shell(Prerequisites.tool("llvm-dwp") + " kept -o s.dwp");
        assertThat(Pugmark.run(script).out()).contains("inner");
    }

    /** Two functions that push a word and keep no frame pointer. The assembler writes their table. */
    @Test
    void generatedCodeIsUnwoundByTheTableInItsJitdump() throws IOException {
        Files.writeString(
                folder.resolve("f.s"), ".cfi_startproc; push %rax; .cfi_def_cfa_offset 16; .skip 7; .cfi_endproc\n");
        shell(
                Prerequisites.tool("gcc")
                        + " -nostdlib -static -Wl,-N,-Ttext=0x1000,--build-id=none f.s -o f; objcopy -Obinary -j.eh_frame f frames");
        byte[] frames = Files.readAllBytes(folder.resolve("frames"));
        ByteBuffer dump = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
        dump.putInt(0x4a695444).putInt(1).putInt(40).position(40);
        for (long address : new long[] {0x1000, 0x1100}) {
            dump.putInt(4).putInt(40 + frames.length).putLong(1);
            dump.putLong(frames.length).putLong(0).putLong(0).put(frames);
            dump.putInt(0).putInt(66).putLong(1).putLong(0).putLong(address).putLong(address);
            dump.putLong(8)
                    .putLong(address)
                    .putShort((short) (address == 0x1000 ? 'a' : 'b'))
                    .putLong(0);
        }
        Path file = Files.write(folder.resolve("jit-1.dump"), Arrays.copyOf(dump.array(), dump.position()));
        // The registers are rbp, rsp and rip; four words of stack follow.
        Path recording = new Recordings()
                .withFields(1 << 12 | 1 << 13, 0, 7 << 6)
                .withFeature(6, 8, "x86_64")
                .mmap(USER, 1, 0x1000, 0x1000, 0, "//anon")
                .mmap(USER, 1, 0x9000, 0x1000, 0, file.toString())
                .sample(USER, 1, 1, 0x1004, new long[0], new long[] {2, 77, 0x7000, 0x1004, 32, 5, 0x1106, 5, 0, 32})
                .writeTo(folder.resolve("perf.data"));
        assertThat(Pugmark.run("script", "-F", "ip,sym", "-i", recording).out()).containsPattern("1004 a\\s+110[56] b");
    }

    private static Recordings mapped(Path elf, String path) {
        return new Recordings().mmap(USER, 1, BASE, 0x100000, 0, path, Programs.buildId(elf));
    }

    private Run names(Recordings recording, Object... flags) {
        return Pugmark.run(Stream.concat(
                                Stream.of(
                                        "script",
                                        "-G",
                                        "-F",
                                        "ip,sym,symoff",
                                        "-i",
                                        recording.writeTo(folder.resolve("perf.data"))),
                                Stream.of(flags))
                        .toArray())
                .succeeded();
    }

    private void shell(String script) {
        Run.in(folder, "sh", "-ec", script).succeeded();
    }
}
