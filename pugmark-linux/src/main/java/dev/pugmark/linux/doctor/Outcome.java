package dev.pugmark.linux.doctor;

/** What came of one check of the self-test. */
public record Outcome(Verdict verdict, String detail) {
    /** {@code ABSENT} is for what the machine lacks or forbids. */
    public enum Verdict {
        PASS,
        FAIL,
        ABSENT
    }

    static Outcome of(boolean isRight, String detail) {
        return new Outcome(isRight ? Verdict.PASS : Verdict.FAIL, detail);
    }

    static Outcome absent(String reason) {
        return new Outcome(Verdict.ABSENT, reason);
    }
}
