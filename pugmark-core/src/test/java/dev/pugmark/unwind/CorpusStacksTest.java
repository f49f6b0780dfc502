package dev.pugmark.unwind;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Recordings from four architectures, each sample with its true stack. */
class CorpusStacksTest {
    /** Reading code could stand in for a table that is misread, so each case's own methods must also do alone. */
    @ParameterizedTest
    @CsvSource(
            delimiter = ' ',
            value = {
                "x86_64-cfi cfi",
                "x86_64-sframe-v1 sframe,cfi",
                "x86_64-sframe-v2-nopcrel sframe,cfi",
                "x86_64-sframe-v2 sframe,cfi",
                "x86_64-sframe-v3 sframe,cfi",
                "x86_64-fp cfi,fp",
                "x86_64-mixed sframe,cfi,fp",
                "arm64-cfi cfi",
                "arm64-cfi-pac cfi",
                "arm64-sframe-v2-pac sframe,cfi",
                "arm64-sframe-v3 sframe,cfi",
                "arm64-fp cfi,fp",
                "s390x-cfi cfi",
                "s390x-sframe-v3 sframe,cfi",
                "s390x-backchain cfi,backchain",
                "s390x-backchain-packed cfi,backchain",
                "ppc64le-cfi cfi",
                "ppc64le-backchain cfi,backchain"
            })
    void everyStackIsRightAndComplete(String name, String ownMethods) throws IOException {
        RecordedSamples recording = new RecordedSamples(name);
        List<RecordedSamples.Stack> stacks = recording.stacks(UnwindMethod.all());
        assertThat(wrong(name, stacks, Set.of("decided", "open"))).isEmpty();
        assertThat(stacks).allMatch(stack -> stack.end() == StackEnd.ROOT);
        assertThat(wrong(name, recording.stacks(UnwindMethod.parse(ownMethods)), Set.of("decided")))
                .isEmpty();
    }

    @Test
    void aMethodThatIsLeftOutIsNotUsed() throws IOException {
        List<RecordedSamples.Stack> stacks = new RecordedSamples("x86_64-sframe-v3").stacks(UnwindMethod.parse("cfi"));
        assertThat(wrong("x86_64-sframe-v3", stacks, Set.of("decided"))).hasSizeGreaterThan(500);
        assertThatThrownBy(() -> UnwindMethod.parse("cfi,lbr")).hasMessageContainingAll("'lbr'", "backchain");
    }

    private static List<String> wrong(String name, List<RecordedSamples.Stack> stacks, Set<String> classes)
            throws IOException {
        Set<String> kept = RecordedSamples.namesIn(RecordedSamples.legalStacks());
        Map<String, String> ours = new HashMap<>();
        stacks.forEach(
                stack -> ours.put(stack.sample().tid() + "\t" + stack.sample().time(), stack.folded(kept)));
        List<String> truth = Files.readAllLines(Prerequisites.corpus("unwind/" + name + "/stacks.tsv"));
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
