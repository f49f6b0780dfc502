package dev.pugmark.cli;

import picocli.CommandLine.Option;

/** For the commands that add samples up. */
final class HybridFlag {
    @Option(
            names = "--no-hybrid-merge",
            description = "Show each kind of core of a hybrid processor as an event of its own.")
    private boolean parts;

    boolean joinsCores() {
        return !parts;
    }
}
