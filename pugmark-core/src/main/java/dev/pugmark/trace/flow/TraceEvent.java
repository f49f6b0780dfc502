package dev.pugmark.trace.flow;

/**
 * Something that the hardware reported besides the flow.
 *
 * @param address of the instruction that it belongs to, or 0
 * @param description its name and its values, in words
 */
public record TraceEvent(Kind kind, long address, long payload, String description) {
    /** What happened. */
    public enum Kind {
        TRANSACTION_BEGIN(""),
        TRANSACTION_COMMIT(""),
        TRANSACTION_ABORT(""),
        /** A value that the program wrote into the trace. */
        WRITE("ptwrite "),
        FREQUENCY(""),
        WAIT("mwait "),
        POWER_ENTRY("power entry "),
        EXECUTION_STOP(""),
        POWER_EXIT("power exit "),
        CONTROL_FLOW("event "),
        TRIGGER("");

        private final String prefix;

        Kind(String prefix) {
            this.prefix = prefix;
        }

        /** What goes before the description where nothing else names the kind. */
        public String prefix() {
            return prefix;
        }
    }
}
