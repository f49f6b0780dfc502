package dev.pugmark.binary.demangle;

/** Bounds recursion, work and output: through back references, a short symbol can describe a huge or endless name. */
final class Budget {
    static final int MAX_OUTPUT = 1 << 18;
    private static final int MAX_DEPTH = 400;
    private static final int MAX_STEPS = 1 << 20;

    private int depth;
    private int steps;

    void enter() {
        Unreadable.unless(++depth <= MAX_DEPTH && ++steps <= MAX_STEPS);
    }

    void leave() {
        depth--;
    }
}
