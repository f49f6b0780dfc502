package dev.pugmark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Recordings from four architectures, each sample with its true stack. */
class UnwindCorpusTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "x86_64-cfi",
                "x86_64-sframe-v1",
                "x86_64-sframe-v2-nopcrel",
                "x86_64-sframe-v2",
                "x86_64-sframe-v3",
                "x86_64-fp",
                "x86_64-mixed",
                "arm64-cfi",
                "arm64-cfi-pac",
                "arm64-sframe-v2-pac",
                "arm64-sframe-v3",
                "arm64-fp",
                "s390x-cfi",
                "s390x-sframe-v3",
                "s390x-backchain",
                "s390x-backchain-packed",
                "ppc64le-cfi",
                "ppc64le-backchain"
            })
    void everyStackIsRight(String name) throws IOException {
        assertThat(wrongStacks(name, Set.of("decided", "open"))).isEmpty();
        assertThat(onCase("script", name, "-F", "ip,unwind").lines())
                .filteredOn(line -> line.contains("# end:"))
                .isNotEmpty()
                .containsOnly("\t# end: root");
    }

    /** Reading code could stand in for a table that is misread, so each method must also do without it. */
    @ParameterizedTest
    @CsvSource({
        "x86_64-cfi,cfi",
        "arm64-cfi-pac,cfi",
        "s390x-cfi,cfi",
        "x86_64-sframe-v1,'sframe,cfi'",
        "x86_64-sframe-v3,'sframe,cfi'",
        "arm64-sframe-v2-pac,'sframe,cfi'",
        "s390x-sframe-v3,'sframe,cfi'",
        "x86_64-fp,'cfi,fp'",
        "arm64-fp,'cfi,fp'",
        "s390x-backchain-packed,'cfi,backchain'",
        "ppc64le-cfi,cfi",
        "ppc64le-backchain,'cfi,backchain'"
    })
    void theMethodOfEachCaseIsEnoughForItsDecidedStacks(String name, String methods) throws IOException {
        assertThat(wrongStacks(name, Set.of("decided"), "--unwind", methods)).isEmpty();
    }

    @Test
    void aMethodThatIsLeftOutIsNotUsed() throws IOException {
        assertThat(wrongStacks("x86_64-sframe-v3", Set.of("decided"), "--unwind", "cfi"))
                .hasSizeGreaterThan(500);
    }

    @Test
    void eachFrameShowsItsMethod() {
        assertThat(methodsShown("x86_64-mixed")).contains("sample", "sframe", "cfi", "fp", "signal");
        assertThat(methodsShown("s390x-backchain"))
                .contains("backchain", "code")
                .doesNotContain("fp", "sframe");
        assertThat(methodsShown("x86_64-mixed", "--unwind", "cfi,fp"))
                .contains("cfi", "fp")
                .doesNotContain("sframe", "code");
    }

    @Test
    void anUnknownMethodIsRefusedWithTheChoices() {
        Run run = onCase("script", "x86_64-cfi", "--unwind", "cfi,lbr");
        assertThat(run.status()).isNotZero();
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).contains("'lbr'", "backchain").hasLineCount(1);
    }

    @Test
    void theSummaryCountsTheCutStacksAndNamesBinaryAndRemedy() {
        Run run = onCase("script", "x86_64-sframe-v3", "--unwind", "cfi", "-F", "ip,unwind");
        List<String> ends =
                run.lines().stream().filter(line -> line.contains("# end:")).toList();
        long cut = Collections.frequency(ends, "\t# end: no unwind information");
        assertThat(cut).isPositive();
        assertThat(run.err())
                .contains("of the stacks are complete (" + (ends.size() - cut) + " of " + ends.size() + ")")
                .containsPattern("no unwind information: the stacks of " + cut
                        + " samples .* end in .*chains.*-fasynchronous-unwind-tables");
    }

    @Test
    void incompleteStacksGatherUnderARootOfTheirOwn() {
        String root = "[incomplete: no unwind information]";
        assertThat(onCase("report", "x86_64-sframe-v3", "--unwind", "cfi")
                        .succeeded()
                        .out())
                .contains(root);
        assertThat(onCase("report", "x86_64-sframe-v3").succeeded().out()).doesNotContain("[incomplete");
        assertThat(onCase("export", "x86_64-sframe-v3", "--unwind", "cfi", "--format", "folded")
                        .lines())
                .filteredOn(line -> line.contains("[incomplete"))
                .isNotEmpty()
                .allMatch(line -> line.split(";", -1)[1].equals(root));
    }

    @Test
    void withoutTheBinariesStacksSaySo() {
        Run run = Pugmark.run("report", "-i", Prerequisites.corpus("unwind/arm64-cfi/perf.data.zst"))
                .succeeded();
        assertThat(run.out()).contains("[incomplete: binary missing]");
        assertThat(run.err()).containsPattern("binary missing: the stacks of .* end in .*chains.*--symfs");
    }

    private static Set<String> methodsShown(String name, String... flags) {
        Set<String> methods = new HashSet<>();
        Object[] args =
                Stream.concat(Stream.of("-F", "ip,unwind"), Stream.of(flags)).toArray();
        for (String line : onCase("script", name, args).lines()) {
            if (line.endsWith("]")) {
                methods.add(line.substring(line.lastIndexOf('[') + 1, line.length() - 1));
            }
        }
        return methods;
    }

    private static Run onCase(String command, String name, Object... flags) {
        Path folder = Prerequisites.corpus("unwind/" + name);
        Stream<Object> args =
                Stream.of(command, "-i", folder.resolve("perf.data.zst"), "--symfs", folder.resolve("symfs"));
        return Pugmark.run(Stream.concat(args, Stream.of(flags)).toArray());
    }

    private static List<String> wrongStacks(String name, Set<String> classes, Object... moreArgs) throws IOException {
        Path folder = Prerequisites.corpus("unwind/" + name);
        Set<String> kept = ScriptStacks.namesIn(ScriptStacks.legalStacks());
        Object[] args = Stream.concat(Stream.of("--symfs", folder.resolve("symfs")), Stream.of(moreArgs))
                .toArray();
        Map<String, String> ours = new HashMap<>();
        for (ScriptStacks.Sample sample : ScriptStacks.of(folder.resolve("perf.data.zst"), args)) {
            ours.put(sample.tid() + "\t" + sample.time(), sample.folded(kept));
        }
        List<String> truth = Files.readAllLines(folder.resolve("stacks.tsv"));
        assertThat(ours).hasSize(truth.size());
        List<String> wrong = new ArrayList<>();
        for (String line : truth) {
            String[] cells = line.split("\t", -1);
            String stack = ours.get(cells[0] + "\t" + cells[1]);
            if (classes.contains(cells[3]) && !cells[4].equals(stack)) {
                wrong.add(line + " <- " + stack);
            }
        }
        return wrong;
    }
}
