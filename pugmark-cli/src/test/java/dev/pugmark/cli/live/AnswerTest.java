package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code profile} prints, and its runs as a gate. */
class AnswerTest {
    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        sandbox = new Sandbox(folder);
        Path source = Prerequisites.root().resolve("pugmark-cli/src/test/resources/answer/throwing.cc");
        Run.in(folder, Prerequisites.tool("g++"), "-O2", "-g", "-o", "throwing", source)
                .succeeded();
    }

    @Test
    void theCauseUnderTheRuntimeIsOnTheOneScreen() {
        Run run = sandbox.sh("pugmark profile ./throwing 200").succeeded();
        assertThat(run.out())
                .containsPattern("(?m)^ +[4-9]\\d\\.\\d\\d%  main > parse > thrower > __cxa_throw$")
                .doesNotContainPattern("(?m)%  main$")
                .containsPattern("timer +throwing +usleep < main")
                .containsPattern("(?m)^(This profile can be trusted|Read this profile with care)");
        assertThat(run.err().lines()).hasSizeLessThanOrEqualTo(5);
        assertThat((run.out() + run.err()).lines()).hasSizeLessThanOrEqualTo(40).allMatch(line -> line.length() <= 100);
    }

    @Test
    void anUnnamedFunctionHasItsCallerAndOneNameEverywhere() {
        Run run = sandbox.sh(Prerequisites.tool("strip") + " -K main throwing && pugmark profile --top 200 ./throwing")
                .succeeded();
        Matcher row = Pattern.compile("(\\[throwing\\+0x\\w+]) under main").matcher(run.out());
        assertThat(row.find()).as(run.out()).isTrue();
        assertThat(sandbox.sh("pugmark report --no-children -g none").out()).containsOnlyOnce("[.] " + row.group(1));
        assertThat(sandbox.sh("pugmark annotate '" + row.group(1) + "'")
                        .succeeded()
                        .out())
                .contains(row.group(1));
    }

    @Test
    void aProgramWithNoNamesStillShowsWhatItCalls() {
        Run run = sandbox.sh(Prerequisites.tool("strip") + " throwing && pugmark profile -r 2 ./throwing")
                .succeeded();
        assertThat(run.out()).contains("%  [throwing] > __cxa_throw\n");
        assertThat(sandbox.sh("pugmark diff --before perf.1.data perf.2.data --after perf.1.data")
                        .err())
                .contains("perf.1.data: ")
                .doesNotContainPattern("perf.2.data: .*throwing: frames without a name");
    }

    @Test
    void aFewSamplesAreNotToBeTrusted() {
        Run run = sandbox.sh("pugmark profile -F 5 ./throwing").succeeded();
        assertThat(run.out())
                .contains("Read this profile with care")
                .containsPattern("it has only \\d+ sample|on a CPU has no samples");
    }

    @Test
    void addedSleepFailsTheGate() {
        sandbox.sh("pugmark profile -r 3 -o old.data ./throwing && pugmark profile -r 3 -o new.data ./throwing 1000")
                .succeeded();
        Run run = sandbox.sh("pugmark diff --before old.*.data --after new.*.data --fail-above 5");
        assertThat(run.status()).as(run.out()).isEqualTo(3);
        assertThat(run.out()).contains("old.1.data and 2 more").containsPattern("# Waiting: \\d+ ms to 1\\.0\\d s");
        assertThat(run.err()).contains("the waiting time changed by +");
        assertThat(sandbox.sh("pugmark profile -r 2 -o old.data true").err())
                .contains("old.3.data is left from more runs");
        assertThat(sandbox.sh("pugmark profile -r 2 false").err()).contains("stopped at run 1 of 2");
    }
}
