package dev.pugmark.base.finding;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class VerdictTest {
    private static final Finding TINY = FindingKind.UNNAMED.about("a", "tiny").inSamples(1, 1000);
    private static final Finding SOME =
            FindingKind.STACKS_CUT.about("b", "some").inSamples(30, 1000);
    private static final Finding HALF = FindingKind.UNNAMED.about("c", "half").inSamples(500, 1000);
    private static final Finding UNCOUNTED = FindingKind.INPUT_CUT.about("d", "cut");

    @Test
    void theLargestComeFirstAndWhatIsNotCountedIsNeverSmall() {
        Verdict verdict = Verdict.of(List.of(TINY, SOME, UNCOUNTED, HALF));
        assertThat(verdict.weighty()).containsExactly(HALF, UNCOUNTED, SOME);
        assertThat(verdict.small()).containsExactly(TINY);
        assertThat(verdict.sentence()).contains("with care");
    }

    @Test
    void smallFindingsLeaveTheTrustWhole() {
        assertThat(Verdict.of(List.of(TINY)).sentence()).isEqualTo("this profile can be trusted");
        assertThat(Verdict.of(List.of(TINY, SOME)).sentence()).contains("but for");
    }
}
