package dev.pugmark.cli;

import picocli.CommandLine.Option;

final class InlineFlags {
    @Option(names = "--inline", description = "Show inlined functions (the default).")
    boolean isAsked;

    @Option(names = "--no-inline", description = "Count inlined code in the function that holds it.")
    private boolean isHidden;

    boolean isShown() {
        return !isHidden;
    }
}
