package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the commands that run a program may write over. */
class OverlapTest {
    @TempDir
    Path folder;

    @Test
    void aRecordingThatIsBeingWrittenStaysItsRuns() {
        Run run = new Sandbox(folder).sh("""
                mkfifo started go
                pugmark profile --arguments -- sh -c 'echo > started; read word < go' first 2> first.err &
                read word < started
                pugmark record -- touch ran; echo "record $?"
                pugmark profile --arguments -- sh -c : second; echo "profile $?"
                pugmark export --format folded -i perf-2.data -o perf.data; echo "export $?"
                echo > go; wait $!; echo "first $?"
                """);
        assertThat(run.lines()).containsSubsequence("record 1", "profile 0", "export 1", "first 0");
        assertThat(run.err())
                .contains("another run of pugmark is still writing it", "wrote perf-2.data and profile-2.html");
        assertThat(folder.resolve("profile.html")).content().contains("go first");
        assertThat(folder.resolve("profile-2.html")).content().contains(": second");
        assertThat(folder.toFile().list())
                .doesNotContain("ran", "perf.data.old")
                .noneMatch(name -> name.startsWith("."));
    }

    @Test
    void inputsAndReadOnlyFilesAndOddNamesAreRefusedBeforeTheProgramRuns() {
        Run run = new Sandbox(folder).sh("""
                echo kept | tee input locked other other.old > /dev/null; chmod a-w locked other.old
                pugmark record -o ./workload -- ./workload
                pugmark stat -o input -- touch ran < input
                pugmark record -o locked -- touch ran
                pugmark record -o other -- touch ran
                pugmark record -o $'caf\\xe9' -- touch ran
                mkdir $'d\\xe9'; (cd $'d\\xe9'; pugmark record -- touch ../ran; pugmark report); rmdir $'d\\xe9'
                cat input locked other other.old
                """);
        assertThat(run.lines()).containsExactly("kept", "kept", "kept", "kept");
        assertThat(run.err().lines().filter(line -> !line.contains("is sampled")))
                .satisfiesExactly(
                        line -> assertThat(line).contains("workload: this command reads it"),
                        line -> assertThat(line).contains("input: this command reads it"),
                        line -> assertThat(line).contains("locked: it is read-only"),
                        line -> assertThat(line).contains("other.old: it is read-only"),
                        line -> assertThat(line).contains("is not UTF-8"),
                        line -> assertThat(line).contains("the working folder's name is not UTF-8"),
                        line -> assertThat(line).contains("the working folder's name is not UTF-8"));
        assertThat(folder.toFile().list()).containsOnly("workload", "input", "locked", "other", "other.old");
    }

    @Test
    void resultsHoldTheProgramsArgumentsOnlyOnRequest() {
        Run run = new Sandbox(folder).sh("""
                pugmark profile -- true --password=swordfish > /dev/null
                for format in flamegraph firefox speedscope parquet; do pugmark export --format $format -o out.$format; done
                pugmark sql -i out.parquet --format csv 'select command from recordings'
                pugmark export --format speedscope --arguments -o asked
                """);
        assertThat(run.lines()).containsExactly("command", "pugmark profile -- true");
        for (String name : new String[] {"profile.html", "out.flamegraph", "out.firefox", "out.speedscope"}) {
            assertThat(folder.resolve(name)).content().contains("\"true\"").doesNotContain("swordfish");
        }
        assertThat(folder.resolve("asked")).content().contains("true --password=swordfish");
    }
}
