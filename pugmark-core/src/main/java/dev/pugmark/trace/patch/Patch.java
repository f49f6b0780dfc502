package dev.pugmark.trace.patch;

/** One entry of a table: it rewrites {@code length} bytes at a link address. */
record Patch(long address, int length, Mechanism mechanism, Rule rule) {
    /** Writes the text that the choices call for. */
    interface Rule {
        void apply(long address, SiteText text, Choices choices);
    }
}
