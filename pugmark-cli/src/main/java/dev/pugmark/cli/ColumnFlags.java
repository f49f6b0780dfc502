package dev.pugmark.cli;

import picocli.CommandLine.Option;

/** The flags that choose a table's columns of numbers, for report and top. */
final class ColumnFlags {
    boolean children = true;

    @Option(
            names = {"-n", "--show-nr-samples"},
            description = "Add a column with the number of samples.")
    boolean showSamples;

    @Option(names = "--no-children", description = "Count only each function's own samples.")
    void noChildren(boolean given) {
        children &= !given;
    }
}
