package dev.pugmark.base.finding;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FindingsTest {
    private final Findings findings = new Findings();

    @Test
    void equalOnesAreKeptOnceInAnOrderOfTheirOwnAndASeriesFollows() {
        findings.addInOrder(FindingKind.TRACE_GAP.about("cpu 0", "a gap"));
        findings.add(FindingKind.UNNAMED.that("z.so", " is stripped"));
        findings.add(FindingKind.UNNAMED.that("b.so", " is stripped"));
        findings.add(FindingKind.UNNAMED.that("z.so", " is stripped"));
        assertThat(Finding.lines(findings.list())).containsExactly("b.so is stripped", "z.so is stripped", "a gap");
    }

    @Test
    void equalWordsDoNotMergeDifferentKinds() {
        findings.add(FindingKind.UNNAMED.that("a", " ends"));
        assertThat(findings.has(FindingKind.INPUT_CUT)).isFalse();
        findings.add(FindingKind.INPUT_CUT.that("a", " ends"));
        assertThat(findings.list()).hasSize(2);
    }

    @Test
    void aKindIsKnownEvenBeyondTheLimit() {
        for (int i = 0; i < 1000; i++) {
            findings.add(FindingKind.UNNAMED.that("a" + i, " is stripped"));
        }
        findings.add(FindingKind.INPUT_CUT.that("z", " breaks off"));
        assertThat(findings.list()).hasSize(1001).noneMatch(finding -> finding.kind() == FindingKind.INPUT_CUT);
        assertThat(findings.has(FindingKind.INPUT_CUT)).isTrue();
    }
}
