package dev.pugmark.trace.calls;

/** Why time passed in a call without any of its instructions in the trace. */
public enum Away {
    SYSTEM_CALL("not traced: system call"),
    INTERRUPT("not traced: interrupt or fault"),
    NOT_TRACED("not traced"),
    GAP("not traced: gap"),
    OFF_CPU("off the CPU"),
    OTHER_STACK("on another stack");

    private final String label;

    Away(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    /** Whether it is known that something else ran. */
    public boolean isSwitch() {
        return this == OFF_CPU || this == OTHER_STACK;
    }
}
