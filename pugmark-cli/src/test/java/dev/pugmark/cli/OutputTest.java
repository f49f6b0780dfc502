package dev.pugmark.cli;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Output that cannot be written, and names that try to break it. */
class OutputTest {
    private static final String HOSTILE = "a;b\n\033[2J</script><img onerror=x>\u202e";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "script",
                "report",
                "report -g folded",
                "report -D --header",
                "info",
                "info --json",
                "buildid-list",
                "export --format folded",
                "export --format flamegraph",
                "export --format html",
                "export --format firefox",
                "export --format speedscope"
            })
    void namesStayText(String command) {
        List<Run> runs = Stream.of(HOSTILE, "plain")
                .map(name -> run(
                        command,
                        new Recordings()
                                .comm(1, 1, name)
                                .mmap(USER, 1, 0x1000, 0x1000, 0, "/" + name, "12345678")
                                .sideBand(17, 0, 1, 1, 0x9000L, 0x40, (short) 1, (short) 0, name)
                                .sample(USER, 1, 0x1000)
                                .sample(KERNEL, 1, 0x9000, 0x9008)))
                .toList();
        Run hostile = runs.getFirst();
        assertThat(hostile.out() + hostile.err()).doesNotContain("\033", "\u202e", "b\n\\");
        assertThat(hostile.err())
                .hasLineCount((int) runs.getLast().err().lines().count());
        if (!command.contains("-D")) {
            assertThat(hostile.out())
                    .hasLineCount((int) runs.getLast().out().lines().count());
        }
        if (command.endsWith("folded") && command.startsWith("export")) {
            assertThat(hostile.lines().stream().map(line -> line.split(";", -1).length))
                    .containsExactlyInAnyOrder(2, 3);
        }
        if (command.matches(".*(flamegraph|html|firefox|speedscope|json)")) {
            assertThat(hostile.out()).doesNotContain("<img");
        }
    }

    @Test
    void aFailedWriteIsAnError() {
        Prerequisites.require(Files.exists(Path.of("/dev/full")), "there is no /dev/full");
        Run run = shell("\"$@\" > /dev/full");
        assertThat(run.status()).isEqualTo(1);
        assertThat(run.err()).hasLineCount(1).contains("cannot write to standard output");
    }

    @Test
    void aClosedPipeEndsQuietly() {
        Run run = shell("set -o pipefail; \"$@\" | head -1");
        assertThat(run.lines()).hasSize(1);
        assertThat(run.err()).isEmpty();
    }

    @Test
    void aFailedExportLeavesTheFormerFileAndNeverTheRecording() throws IOException {
        Path former = Files.writeString(folder.resolve("out"), "former");
        Path bad = Files.writeString(folder.resolve("bad"), "not a recording at all");
        assertThat(Pugmark.run("export", "--format", "folded", "-i", bad, "-o", former)
                        .status())
                .isEqualTo(1);
        assertThat(former).hasContent("former");

        Path good = new Recordings().sample(USER, 1, 1).writeTo(folder.resolve("good"));
        assertThat(Pugmark.run("export", "--format", "folded", "-i", good, "-o", good)
                        .err())
                .contains("this command reads it");
        Pugmark.run("export", "--format", "folded", "-i", good, "-o", former).succeeded();
        assertThat(former).hasContent(":1;[unknown] 1");
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("out", "bad", "good");
    }

    @Test
    void anExportToTheShellsOwnFileAddsToIt() {
        Path recording = new Recordings().sample(USER, 1, 1).writeTo(folder.resolve("perf.data"));
        Run.in(
                        folder,
                        Stream.concat(
                                        Stream.of("sh", "-c", "echo before > log; \"$@\" >> log", "-"),
                                        Pugmark.command(
                                                "export", "--format", "folded", "-i", recording, "-o", "/dev/stdout")
                                                .stream())
                                .toArray())
                .succeeded();
        assertThat(folder.resolve("log")).hasContent("before\n:1;[unknown] 1");
    }

    @Test
    void aFunctionCanBeChosenWithoutItsParameters() {
        Recordings recording = new Recordings()
                .sideBand(17, 0, 1, 1, 0x9000L, 0x40, (short) 1, (short) 0, "_Z5allocmPFvPvE")
                .sample(KERNEL, 1, 0x9000);
        assertThat(run("report -S alloc", recording).out()).contains("alloc(unsigned long, void (*)(void*))");
        assertThat(run("report --stats", recording).out()).containsPattern("SAMPLE events: +1");
    }

    @Test
    void aListTakesTemplatesAsPerfSpellsThem() {
        Recordings recording = new Recordings();
        List<String> names = List.of(
                "_ZN2ns4sortIicEEPKT_T0_", "_ZN2ns4sortIiiEEvT_", "_ZN3MapIicEltERKS0_", "_ZZ3runiENKUlvE_clEv");
        for (int i = 0; i < names.size(); i++) {
            recording
                    .sideBand(17, 0, 1, 1, 0x9000L + 0x40L * i, 0x40, (short) 1, (short) 0, names.get(i))
                    .sample(KERNEL, 1, 0x9000 + 0x40L * i);
        }
        String chosen = "Map<int, char>::operator<,ns::sort<int, char>,run";
        assertThat(Pugmark.run(
                                "script",
                                "-G",
                                "-F",
                                "ip,sym",
                                "-S",
                                chosen,
                                "-i",
                                recording.writeTo(folder.resolve("p")))
                        .lines())
                .satisfiesExactly(
                        line -> assertThat(line).endsWith("int const* ns::sort<int, char>(char)"),
                        line -> assertThat(line).endsWith("Map<int, char>::operator<(Map<int, char> const&)"));
    }

    @Test
    void theProgressBarShowsTheShareRead() {
        assertThat(Progress.bar(1, 3)).isEqualTo("Reading [##########--------------------] 33%");
        assertThat(Progress.bar(5 << 20, 0)).isEqualTo("Reading: 5 MB");
    }

    @Test
    void theVersionIsTheBuilds() throws IOException {
        String version = Pugmark.run("--version").lines().getFirst().replace("pugmark version ", "");
        assertThat(Files.readString(Prerequisites.root().resolve("pom.xml")))
                .contains("<artifactId>pugmark</artifactId>\n  <version>" + version + "</version>");
    }

    private Run run(String command, Recordings recording) {
        return Pugmark.run(Stream.concat(
                                Stream.of(command.split(" ")),
                                Stream.of("-i", recording.writeTo(folder.resolve("perf.data"))))
                        .toArray())
                .succeeded();
    }

    private Run shell(String script) {
        Recordings large = new Recordings();
        IntStream.range(0, 20_000).forEach(i -> large.sample(USER, 1, i));
        return Run.in(
                folder,
                Stream.concat(
                                Stream.of(Prerequisites.tool("bash"), "-c", script, "-"),
                                Pugmark.command("script", "-i", large.writeTo(folder.resolve("large"))).stream())
                        .toArray());
    }
}
