package dev.pugmark.analysis.annotate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JumpArrowsTest {
    @Test
    void shortJumpsLieInsideAndJumpsToOneTargetShareALane() {
        JumpArrows arrows = new JumpArrows(new int[] {4, -1, 4, 1, -1});
        assertThat(IntStream.range(0, 5).mapToObj(arrows::at)).containsExactly(",--", "|,>", "+|-", "|`-", "`->");
    }

    @Test
    void everyJumpAndTargetIsMarkedHoweverManyCross() {
        Random random = new Random(3);
        int[] targets = IntStream.range(0, 300)
                .map(_ -> random.nextInt(3) == 0 ? random.nextInt(300) : -1)
                .toArray();
        JumpArrows arrows = new JumpArrows(targets);
        for (int line = 0; line < targets.length; line++) {
            assertThat(arrows.at(line)).hasSize(9);
            if (targets[line] >= 0) {
                assertThat(arrows.at(line)).containsPattern("[-^v>]$");
                assertThat(arrows.at(targets[line])).endsWith(">");
            }
        }
    }
}
