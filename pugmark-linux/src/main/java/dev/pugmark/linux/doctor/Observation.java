package dev.pugmark.linux.doctor;

/**
 * The result of one probe.
 *
 * @param id a stable key, for programs
 * @param detail what was found; for a "no", the cause and the remedy
 */
public record Observation(String id, String title, Verdict verdict, String detail) {
    /** {@code INFO} is for facts that are neither good nor bad. */
    public enum Verdict {
        YES,
        NO,
        INFO
    }
}
