package dev.pugmark.linux.stat;

/** What gets a line of its own. */
public enum Aggregation {
    ALL(""),
    CPU("-A"),
    CORE("--per-core"),
    SOCKET("--per-socket"),
    THREAD("--per-thread");

    final String flag;

    Aggregation(String flag) {
        this.flag = flag;
    }

    /** Whether its lines say how many CPUs they add up. */
    boolean groupsCpus() {
        return this == CORE || this == SOCKET;
    }
}
