package dev.pugmark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Programs;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.recording.archive.Archive;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArchiveTest {
    @TempDir
    Path folder;

    @Test
    void everyCommandGivesTheSameAfterTheFilesAreDeleted() throws IOException {
        Path build = Files.createDirectory(folder.resolve("build"));
        Programs.build(build, "work");
        Run.in(
                        build,
                        "sh",
                        "-c",
                        "objcopy --only-keep-debug work work.debug && strip work && objcopy --add-gnu-debuglink=work.debug work")
                .succeeded();
        Path recording = Programs.recordWithPerf(build, "perf.data", "--call-graph", "dwarf,2048", "./work");
        List<String> commands = List.of(
                "report",
                "report -s srcline",
                "script",
                "annotate leaf",
                "export --format folded",
                "evlist",
                "buildid-list");
        List<String> before = outputs(commands, "-i", recording);
        assertThat(before.get(3)).contains("static inline void spin");

        Path archive = Files.writeString(folder.resolve("work.pug"), "was readable by all");
        assertThat(Pugmark.run("archive", "-i", recording, "-o", archive)
                        .succeeded()
                        .out())
                .containsPattern("binary .*/work\n")
                .containsPattern("debug .*/work.debug\n")
                .containsPattern("source .*/work.c\n")
                .contains("libc.so");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(archive)))
                .isEqualTo("rw-------");
        assertThat(Pugmark.run("archive", "-i", recording, "--list", "--no-source")
                        .succeeded()
                        .out())
                .doesNotContain("work.c");
        for (Path precious : List.of(recording, build.resolve("work"))) {
            assertThat(Pugmark.run("archive", "-i", recording, "-o", precious).err())
                    .contains("Choose another name");
        }

        Run.in(folder, "rm", "-r", build).succeeded();
        assertThat(outputs(commands, "-i", archive)).isEqualTo(before);
        Pugmark.run("archive", "-i", archive, "-o", folder.resolve("again.pug")).succeeded();
        assertThat(outputs(commands, "-i", folder.resolve("again.pug"))).isEqualTo(before);
        try (dev.pugmark.api.Recording read = dev.pugmark.api.Recording.open(archive)) {
            assertThat(read.samples().map(sample -> sample.frames().toString()))
                    .anyMatch(frames -> frames.contains("second"));
        }
    }

    @Test
    void theVdsoAndSharedDebugInformationGoIn() throws IOException {
        Path build = Files.createDirectory(folder.resolve("build"));
        Files.writeString(build.resolve("clock.c"), """
        #include <time.h>
        static inline void tick(struct timespec *t) { clock_gettime(CLOCK_MONOTONIC, t); }
        int main(void) { struct timespec t; for (int i = 0; i < 3000000; i++) tick(&t); }
        """);
        Run.in(
                        build,
                        "sh",
                        "-c",
                        Prerequisites.tool("gcc") + " -O2 -g clock.c -o one && cp one two && "
                                + Prerequisites.tool("dwz") + " -m shared.debug one two")
                .succeeded();
        Path recording = Programs.recordWithPerf(build, "perf.data", "--call-graph", "dwarf,1024", "./one");
        List<String> before = outputs(List.of("report"), "-i", recording);
        assertThat(before.getFirst()).contains("[vdso]", "tick (inlined)");
        Path archive = folder.resolve("a.pug");
        Pugmark.run("archive", "-i", recording, "-o", archive).succeeded();
        Run.in(folder, "rm", "-r", build).succeeded();
        assertThat(outputs(List.of("report"), "-i", archive)).isEqualTo(before);
        assertThat(Archive.open(archive).all(Role.BINARY))
                .anyMatch(entry -> entry.key().startsWith("[vdso]"));
    }

    @Test
    void jitMapsAndKernelSymbolsTravelAlsoFromAPipe() throws IOException {
        Path given = Files.createDirectory(folder.resolve("given"));
        Files.writeString(given.resolve("perf-77.map"), "1000 100 compiled\n");
        Path kallsyms =
                Files.writeString(given.resolve("kallsyms"), "ffffffff81000000 T busy\nffffffff81000200 T next\n");
        byte[] piped = new Recordings()
                .mmap(Recordings.USER, 77, 0x1000, 0x1000, 0, "//anon")
                .sample(Recordings.USER, 77, 0x1010)
                .sample(Recordings.KERNEL, 77, 0xffffffff81000104L)
                .toPipe();
        Path archive = folder.resolve("a.pug");
        Pugmark.withInput(
                        new ByteArrayInputStream(piped),
                        "archive",
                        "-i",
                        "-",
                        "--symfs",
                        given,
                        "--kallsyms",
                        kallsyms,
                        "-o",
                        archive)
                .succeeded();
        Run.in(folder, "rm", "-r", given).succeeded();
        assertThat(Pugmark.run("report", "-i", archive).succeeded().out()).contains("[.] compiled", "[k] busy");
    }

    @Test
    void tracesTakeTheirCodeAlong() {
        Path traced = Prerequisites.corpus("intel-pt/dynamic-c");
        assertSameFromArchive(
                List.of("flow --format calls", "report", "annotate"),
                "-i",
                traced.resolve("perf.data"),
                "--symfs",
                traced.resolve("images"));
        Path other = Prerequisites.corpus("intel-pt/static-c");
        assertSameFromArchive(
                List.of("flow --format ip", "script"),
                "-i",
                other.resolve("perf.data"),
                "--image",
                other.resolve("images/hello"));
    }

    @Test
    void kernelsTakeTheirLiveTextAlong() throws IOException {
        Path traced = Prerequisites.corpus("kernel-syscall/mixed");
        assertSameFromArchive(
                List.of("report -g none"),
                "-i",
                traced.resolve("perf.data"),
                "--symfs",
                traced,
                "--kcore",
                traced.resolve("kcore.zst"),
                "--vmlinux",
                traced.resolveSibling("vmlinux.zst"));
        Path inside = Files.createDirectories(folder.resolve("recording/kcore_dir"));
        Files.copy(traced.resolve("perf.data"), inside.resolveSibling("data"));
        Files.copy(traced.resolve("kcore.zst"), inside.resolve("kcore"));
        Files.copy(traced.resolve("kallsyms.zst"), inside.resolve("kallsyms"));
        assertSameFromArchive(List.of("flow --format ip"), "-i", inside.getParent(), "--symfs", traced);
        assertThat(Pugmark.run("annotate", "-i", folder.resolve("trace.pug"), "--dsos", "[kernel.kallsyms]")
                        .out())
                .contains("executed instructions", "  mov ");
    }

    @Test
    void aRecordingFromElsewherePullsInNoLocalFile() throws IOException {
        Path program = Programs.build(folder, "work");
        Path recording = Programs.recordingFromElsewhere(program);
        assertThat(Pugmark.run("report", "-i", recording).out()).contains("leaf");
        Path symfs = Files.createDirectory(folder.resolve("symfs"));
        Files.createSymbolicLink(symfs.resolve("work"), program);
        for (Run run : List.of(list(recording), list(recording, "--symfs", symfs))) {
            assertThat(run.lines()).singleElement().asString().startsWith("recording");
            assertThat(run.err()).contains("left out 1 file of this machine", "--local-files", "--source-dir");
        }
        assertThat(list(recording, "--local-files").out())
                .contains(program + "\n")
                .doesNotContain("work.c");
        assertThat(list(recording, "--source-dir", folder).out()).contains("work.c");
    }

    @Test
    void debugInformationPullsInOnlyThePlainSourcesOfTheProject() throws IOException {
        Path project =
                Files.createDirectories(folder.resolve("project/.hidden")).getParent();
        StringBuilder source = new StringBuilder("volatile long n;\nint main(void) { while (n < 20000000) {\n");
        for (String name :
                List.of("outside.c", "project/key.pem", "project/.hidden/a.c", "project/plain.h", "project/link.c")) {
            if (name.endsWith("link.c")) {
                Files.createSymbolicLink(folder.resolve(name), folder.resolve("outside.c"));
            } else {
                Files.writeString(folder.resolve(name), "secret\n");
            }
            source.append("#line 1 \"" + folder.resolve(name) + "\"\nn++;\n");
        }
        Files.writeString(project.resolve("main.c"), source + "}}\n");
        Run.in(project, Prerequisites.tool("gcc"), "-g", "main.c", "-o", "main").succeeded();
        Path recording = Programs.recordWithPerf(project, "perf.data", "./main");
        assertThat(sources(list(recording))).containsExactlyInAnyOrder("project/main.c", "project/plain.h");
        assertThat(sources(list(recording, "--source-dir", project)))
                .containsExactlyInAnyOrder("project/main.c", "project/plain.h", "project/.hidden/a.c");
    }

    @Test
    void badArchivesGetOneMessageAndWriteNothing() throws IOException {
        byte[] recording = new Recordings().sample(Recordings.USER, 7, 0x10).toFile();
        Path outside = folder.resolve("outside");
        String head = "pugmark archive 1\nrecording\trecording/a\t0\ta\n";
        Map<String, Map<String, String>> cases = Map.of(
                "not one that pugmark archive wrote", Map.of("other", ""),
                "a later format", Map.of("manifest", "pugmark archive 2\n"),
                "or damaged", Map.of("manifest", head, "../outside", "x", "../".repeat(20) + outside, "x"),
                "cut short or", Map.of("manifest", head + "kallsyms\t/proc/version\t\tx\n"),
                "is cut short", Map.of("manifest", head + "kcore\t/proc/kcore\t\tx\n", "/proc/kcore", "x"));
        for (var test : cases.entrySet()) {
            Path file = folder.resolve("bad.pug");
            try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
                zip.putNextEntry(new ZipEntry("recording/a"));
                zip.write(recording);
                for (var entry : test.getValue().entrySet()) {
                    zip.putNextEntry(new ZipEntry(entry.getKey()));
                    zip.write(entry.getValue().getBytes(UTF_8));
                }
            }
            Run run = Pugmark.run("report", "-i", file);
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.err()).contains(test.getKey()).hasLineCount(1);
        }
        assertThat(outside).doesNotExist();
    }

    @Test
    void damageIsNoticedOrHarmless() throws IOException {
        Path examples = Prerequisites.root().resolve("examples");
        Path archive = folder.resolve("a.pug");
        Pugmark.run("archive", "-i", examples.resolve("primes.data.zst"), "--symfs", examples, "-o", archive)
                .succeeded();
        Run whole = Pugmark.run("report", "-i", archive).succeeded();
        byte[] bytes = Files.readAllBytes(archive);
        assertThat(Pugmark.withInput(new ByteArrayInputStream(bytes), "report", "-i", "-")
                        .err())
                .contains("cannot be read from a pipe");
        Random random = new Random(8);
        for (int i = 0; i < 80; i++) {
            byte[] damaged = Arrays.copyOf(bytes, i % 10 == 0 ? 1 + random.nextInt(bytes.length - 1) : bytes.length);
            int at = i % 2 == 0 ? random.nextInt(damaged.length) : damaged.length - 1 - random.nextInt(300);
            damaged[at] = (byte) (damaged[at] ^ (1 << random.nextInt(8)));
            Run run = Pugmark.run("report", "-i", Files.write(folder.resolve("damaged" + i), damaged));
            assertThat(run.err()).as("round %d", i).doesNotContain("internal error", "out of memory");
            assertThat(run.out().equals(whole.out())
                            || run.status() == 1
                            || run.err().contains("damaged;"))
                    .as(run.err())
                    .isTrue();
        }
    }

    private void assertSameFromArchive(List<String> commands, Object... flags) {
        Path archive = folder.resolve("trace.pug");
        outputs(List.of("archive -o " + archive), flags);
        assertThat(outputs(commands, "-i", archive))
                .isEqualTo(outputs(commands, flags))
                .noneMatch(String::isEmpty);
    }

    private static List<String> outputs(List<String> commands, Object... flags) {
        return commands.stream()
                .map(command -> Pugmark.run(Stream.concat(Stream.of(command.split(" ")), Stream.of(flags))
                                .toArray())
                        .succeeded()
                        .out())
                .toList();
    }

    private static Run list(Path recording, Object... flags) {
        return Pugmark.run(Stream.concat(Stream.of("archive", "--list", "-i", recording), Stream.of(flags))
                        .toArray())
                .succeeded();
    }

    private List<String> sources(Run list) {
        return list.lines().stream()
                .filter(line -> line.startsWith("source") && line.contains(folder.toString()))
                .map(line -> line.substring(
                        line.indexOf(folder + "/") + folder.toString().length() + 1))
                .toList();
    }
}
