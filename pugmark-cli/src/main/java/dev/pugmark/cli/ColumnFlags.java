package dev.pugmark.cli;

import dev.pugmark.analysis.report.ReportOptions;
import picocli.CommandLine.Option;

/** The flags that choose a table's columns of numbers, for report and top. */
final class ColumnFlags {
    private boolean children = true;

    @Option(
            names = {"-n", "--show-nr-samples"},
            description = "Add a column with the number of samples.")
    private boolean showSamples;

    @Option(names = "--no-children", description = "Count only each function's own samples.")
    void noChildren(boolean given) {
        children &= !given;
    }

    ReportOptions options() {
        ReportOptions options = new ReportOptions();
        options.children = children;
        options.showSamples = showSamples;
        return options;
    }
}
