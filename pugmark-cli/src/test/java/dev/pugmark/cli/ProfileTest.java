package dev.pugmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The main job, on the real kernel. */
class ProfileTest {
    @TempDir
    Path folder;

    @Test
    void showsTheHotFunctionsOfAProgramWithoutFramePointers() throws IOException {
        Programs.build(folder, "work", "-fomit-frame-pointer");
        Programs.recordWithPerf(folder, "probe.data", "true");
        Run run = pugmark("profile", "--", "sh", "-c", "./work; ./work; exit 3");
        assertThat(run.status()).isEqualTo(3);
        assertThat(run.out())
                .containsPattern("%  work +spin \\(inlined\\)")
                .contains(" 0 lost, ", "of the stacks complete");
        assertThat(folder.resolve("profile.html")).content().contains("\"second\"");
        assertThat(pugmark("export", "--format", "folded").succeeded().out()).contains(";main;second;first;leaf;spin ");
    }

    @Test
    void aProgramThatCannotStartLeavesTheFormerFiles() throws IOException {
        Programs.recordWithPerf(folder, "probe.data", "true");
        Files.writeString(folder.resolve("perf.data"), "former");
        Files.writeString(folder.resolve("profile.html"), "former");
        Run run = pugmark("profile", "--", "./missing");
        assertThat(run.status()).isEqualTo(127);
        assertThat(run.err()).contains("./missing");
        assertThat(folder.resolve("perf.data")).hasContent("former");
        assertThat(folder.resolve("profile.html")).hasContent("former");
    }

    @ParameterizedTest
    @ValueSource(strings = {"fp", "dwarf"})
    void scriptEqualsPerfsOnItsRecording(String stacks) throws IOException {
        Programs.build(folder, "work");
        Path recording = Programs.recordWithPerf(folder, "perf.data", "-F", "2000", "--call-graph", stacks, "./work");
        List<String> perfs =
                samplesInProgram(Run.in(folder, Prerequisites.newPerf(), "script", "--no-inline", "-i", recording));
        assertThat(samplesInProgram(Pugmark.run("script", "--no-inline", "-i", recording)))
                .hasSizeGreaterThan(10)
                .isEqualTo(perfs);
    }

    @Test
    void aBinaryWithoutABuildIdThatIsOverwrittenKeepsItsNames() throws IOException {
        Programs.build(folder, "work", "-Wl,--build-id=none");
        Programs.build(folder, "other", "-O0", "-Wl,--build-id=none");
        Programs.recordWithPerf(folder, "probe.data", "true");
        pugmark("record", "--", "./work").succeeded();
        assertThat(pugmark("report").out()).contains("[.] spin");

        // Without the launcher's cache, a recorder can take longer to begin than the program lives.
        pugmark("record", "--", "sh", "-c", "sleep 1; ./work; cp other work").succeeded();
        Run report = pugmark("report", "-i", Files.copy(folder.resolve("perf.data"), folder.resolve("copy.data")));
        // Without optimisation, as in the other file, spin is not inlined.
        assertThat(report.out()).contains("[.] spin (inlined)").doesNotContainPattern("(?m)\\] spin$");
        assertThat(report.err()).doesNotContain("has changed since it was mapped");
    }

    @Test
    void largeUnpackedSectionsAreKeptAndGiveTheSameReport() throws IOException {
        Prerequisites.installed("/usr/lib/debug/.build-id", "libc6-dbg");
        Programs.build(folder, "work");
        Programs.recordWithPerf(folder, "perf.data", "./work");
        Run first = pugmark("report", "-s", "srcline").succeeded();
        assertThat(first.out()).contains("strlen");
        assertThat(folder.resolve("cache")).isDirectoryContaining("glob:**.unpacked");
        assertThat(pugmark("report", "-s", "srcline").out()).isEqualTo(first.out());
    }

    /** Start-up is left out: perf stops unwinding in the dynamic linker. So are stubs, which it names its own way. */
    private static List<String> samplesInProgram(Run script) {
        return Stream.of(script.succeeded().out().split("\n\n", -1))
                .filter(sample -> sample.matches("(?s)[^\n]*\n\t *\\w+ (leaf|hidden)\\+.*"))
                .toList();
    }

    private Run pugmark(Object... args) {
        ProcessBuilder builder = new ProcessBuilder(Pugmark.command(args)).directory(folder.toFile());
        builder.environment().put("PUGMARK_CACHE", folder.resolve("cache").toString());
        return Run.of(builder);
    }
}
