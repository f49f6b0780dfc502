package dev.pugmark.e2e;

import static dev.pugmark.testkit.Recordings.USER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import com.github.luben.zstd.Zstd;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.Main;
import dev.pugmark.cli.Programs;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Readers that go, disks that fill, and files that change or are no files. */
class ReadingFaultsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "report -i IN",
                "script -i IN",
                "annotate -i IN --symfs DIR",
                "diff IN IN",
                "flow --pt PACKETS --format packets",
                "export -i IN --format pprof",
                "export -i IN --format html -o -",
                "archive -i IN -o -",
                "sql -i IN from/**/samples"
            })
    void aFullOutputIsAnErrorAndAClosedPipeIsNot(String command) throws IOException {
        Files.write(
                folder.resolve("program"), new CraftedElf().symbols(1, "name").toBytes());
        Path packets = Files.write(folder.resolve("pt"), HexFormat.of().parseHex("0282".repeat(8) + "0223"));
        List<String> words = List.of(
                command.replace("IN", recording(1).writeTo(folder.resolve("in")).toString())
                        .replace("DIR", folder.toString())
                        .replace("PACKETS", packets.toString())
                        .split(" "));
        for (String reason : List.of("No space left on device", "Broken pipe")) {
            ByteArrayOutputStream err = new ByteArrayOutputStream();
            OutputStream failing = new OutputStream() {
                @Override
                public void write(int value) throws IOException {
                    throw new IOException(reason);
                }
            };
            int status = Main.run(words, new Console(InputStream.nullInputStream(), failing, err));
            boolean isFull = reason.startsWith("No");
            assertThat(status).as(err.toString(UTF_8)).isEqualTo(isFull ? 1 : 0);
            assertThat(err.toString(UTF_8).contains("cannot write to standard output: " + reason))
                    .isEqualTo(isFull);
        }
    }

    @Test
    void aFullDiskLeavesTheFormerResultAndNoPartOfTheNew() throws IOException {
        Recordings data = new Recordings();
        IntStream.range(0, 5000).forEach(i -> data.sample(USER, i, 1));
        data.writeTo(folder.resolve("perf.data"));
        Files.writeString(folder.resolve("out"), "former");
        Run run = shell(
                "gzip -1k perf.data; ulimit -f 100; \"$@\" export --format speedscope -o out; \"$@\" report -i perf.data.gz");
        assertThat(run.err()).contains("cannot write out: File too large", "set TMPDIR to a folder with room");
        assertThat(folder.resolve("out")).hasContent("former");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("perf.data", "perf.data.gz", "out");
    }

    @Test
    void aSlowReaderOfANonBlockingPipeGetsEverything() {
        recording(20_000).writeTo(folder.resolve("perf.data"));
        Run run = shell(
                "(dd oflag=nonblock status=none; \"$@\" script -G -F tid,time,ip) | (read -r _; sleep 0.5; wc -l)");
        assertThat(run.lines()).containsExactly("19999");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRecordingThatShrinksIsNamed(boolean isCompressed) throws IOException {
        Recordings data = recording(100_000);
        if (isCompressed) {
            byte[] plain = data.toPipe();
            data = new Recordings();
            for (int at = data.toPipe().length; at < plain.length; at += 60_000) {
                byte[] piece = Arrays.copyOfRange(plain, at, Math.min(plain.length, at + 60_000));
                data.record(81, 0, Zstd.compress(piece)).round();
            }
        }
        data.writeTo(folder.resolve("perf.data"));
        assertShrinks("perf.data", "");
    }

    @Test
    void aBinaryThatShrinksIsNamed() throws IOException {

        // Names are read when they are first needed, and the second symbol is needed last.
        byte[] elf = new CraftedElf().symbols(2, "name").toBytes();
        ByteBuffer.wrap(elf)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(96, 2L * CraftedElf.TEXT_SIZE); // The segment covers both.
        Files.write(folder.resolve("program"), elf);
        recording(100_000)
                .sample(USER, 1, CraftedElf.TEXT + CraftedElf.TEXT_SIZE)
                .writeTo(folder.resolve("perf.data"));
        assertShrinks("program", "--symfs .");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mkfifo", "mkdir", "ln -s /dev/zero"})
    void whatIsNoFileIsNeverRead(String make) throws IOException {
        Path program = Programs.build(folder, "built", "-Wl,--build-id=none");
        shell(
                        "objcopy --only-keep-debug built linked.debug; objcopy --strip-all --add-gnu-debuglink=linked.debug built linked;"
                                + " rm linked.debug work.c; mkdir tmp snapshot; for name in program linked.debug work.c tmp/perf-1.map"
                                + " jit-1.dump snapshot/snapshot.ini; do " + make + " $name; done")
                .succeeded();
        long leaf = Programs.addressOf(program, "leaf");
        Recordings data = new Recordings();
        long start = 0;
        for (String path : List.of("/program", "/linked", "/built", "/jit-1.dump", "//anon")) {
            start += 0x10000;
            data.mmap(USER, 1, start, 0x10000, 0, path).sample(USER, 1, start + leaf);
        }
        Path input = data.writeTo(folder.resolve("perf.data"));
        for (String command : List.of("report", "annotate", "export --format html -o -", "archive -o -")) {
            Run run = run(command + " -i " + input + " --symfs " + folder).succeeded();
            if (command.equals("report")) {
                assertThat(run.out()).contains("leaf");
            }
        }
        Path other = folder.resolve("program");
        for (String command : List.of(
                "report -i " + input + " -S file://" + other,
                "flow --format packets --pt " + other,
                "flow --arm-snapshot " + folder.resolve("snapshot"))) {
            Run run = run(command);
            assertThat(run.status()).as(command).isEqualTo(1);
            assertThat(run.err()).hasLineCount(1).containsAnyOf("not a regular file", "snapshot.ini");
        }
    }

    private void assertShrinks(String file, String flags) {
        Run run = shell("set -o pipefail; \"$@\" script --jobs 3 " + flags + " | (read -r _; truncate -s 4096 " + file
                + "; cat >/dev/null)");
        assertThat(run.status()).as(run.err()).isEqualTo(1);
        assertThat(run.err()).hasLineCount(1).contains(file + " shrank");
    }

    private static Recordings recording(int samples) {
        Recordings data = new Recordings().mmap(USER, 1, 0, 0x10000, 0, "/program");
        for (int i = 0; i < samples; i++) {
            data.sample(USER, 1, CraftedElf.TEXT);
        }
        return data;
    }

    private static Run run(String command) {
        return assertTimeoutPreemptively(Duration.ofSeconds(60), () -> Pugmark.run((Object[]) command.split(" ")));
    }

    private Run shell(String script) {
        List<String> words = new ArrayList<>(
                List.of("timeout", "60", Prerequisites.tool("bash"), "-c", "exec </dev/null; " + script, "-"));
        words.addAll(Pugmark.command());
        return Run.in(folder, words.toArray());
    }
}
