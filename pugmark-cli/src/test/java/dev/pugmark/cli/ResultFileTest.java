package dev.pugmark.cli;

import static dev.pugmark.recording.records.Misc.KERNEL;
import static dev.pugmark.recording.records.Misc.USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who can read a result, and what it may replace. */
class ResultFileTest {
    private final Recordings recording = new Recordings().sample(USER, 1, 1);

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"html", "pprof", "parquet"})
    void aNewResultIsNoMoreOpenThanItsInputAndAReplacedOneKeepsItsMode(String format) throws IOException {
        Path input = setMode(recording.writeTo(folder.resolve("perf.data")), "rw-r-----");
        Path file = export(format, input, "private");
        assertThat(modeOf(file)).isEqualTo("rw-------");

        setMode(input, "rw-r--r--");
        assertThat(modeOf(export(format, input, "public")))
                .isEqualTo(modeOf(Files.createFile(folder.resolve("usual"))));
        for (String mode : List.of("rw-------", "rw-rw----")) {
            setMode(file, mode);
            assertThat(modeOf(export(format, input, "private"))).isEqualTo(mode);
        }
    }

    @Test
    void aPipeOrAPrivateKallsymsMakesTheResultPrivate() throws IOException {
        Path piped = folder.resolve("piped");
        Pugmark.withInput(new ByteArrayInputStream(recording.toFile()), "view", "-i", "-", "-o", piped)
                .succeeded();
        assertThat(modeOf(piped)).isEqualTo("rw-------");

        Path input = new Recordings()
                .mmap(KERNEL, -1, 0xffffffff81000000L, 0x1000, 0xffffffff81000000L, "[kernel.kallsyms]_text", "")
                .sample(KERNEL, 1, 0xffffffff81000010L)
                .writeTo(folder.resolve("perf.data"));
        Path kallsyms = setMode(Files.writeString(folder.resolve("k"), "ffffffff81000000 T _text\n"), "rw-------");
        Path page = folder.resolve("page");
        Pugmark.run("view", "-i", setMode(input, "rw-r--r--"), "--kallsyms", kallsyms, "-o", page)
                .succeeded();
        assertThat(modeOf(page)).isEqualTo("rw-------");
        assertThat(page).content().contains("_text").doesNotContain("ffffffff81");
    }

    @Test
    void noInputAndNoReadOnlyFileIsWrittenOver() throws IOException {
        Path input = Files.createDirectories(folder.resolve("run/kcore_dir")).getParent();
        Path data = recording.writeTo(input.resolve("data"));
        Path modules = Files.writeString(input.resolve("kcore_dir/modules"), "kept");
        Path kallsyms = Files.writeString(folder.resolve("kallsyms"), "1000 T f");
        Path list = Files.writeString(folder.resolve("list"), "f");
        Path link = Files.createLink(folder.resolve("link"), kallsyms);
        Path locked = setMode(Files.writeString(folder.resolve("locked"), "kept"), "r--r--r--");
        for (Path target : List.of(data, modules, kallsyms, link, list, locked)) {
            byte[] before = Files.readAllBytes(target);
            Run run = Pugmark.run("view", "-i", input, "--kallsyms", kallsyms, "-S", "file://" + list, "-o", target);
            assertThat(run.err()).contains(target.equals(locked) ? "it is read-only" : "this command reads it");
            assertThat(run.status()).isEqualTo(1);
            assertThat(target).hasBinaryContent(before);
        }
        assertThat(Pugmark.run("view", "-i", input, "-o", input.resolve("data.1"))
                        .err())
                .contains("a part of the recording");
        assertThat(Pugmark.run("sql", "-i", data, "copy (from samples) to '" + data + "'")
                        .err())
                .contains("this command reads it");
        assertThat(data).hasBinaryContent(recording.toFile());
    }

    private Path export(String format, Path input, String name) {
        Path target = folder.resolve(name);
        Pugmark.run("export", "--format", format, "-i", input, "-o", target).succeeded();
        return format.equals("parquet") ? target.resolve("recordings.parquet") : target;
    }

    private static Path setMode(Path file, String mode) throws IOException {
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
    }

    private static String modeOf(Path file) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(file));
    }
}
