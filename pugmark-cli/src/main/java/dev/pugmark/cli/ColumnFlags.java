package dev.pugmark.cli;

import dev.pugmark.analysis.report.ReportOptions;
import picocli.CommandLine.Option;

/** The flags that choose a table's columns of numbers, for report and top. */
final class ColumnFlags {
    @Option(
            names = {"-n", "--show-nr-samples"},
            description = "Add a column with the number of samples.")
    private boolean showSamples;

    @Option(names = "--no-children", description = "Count only each function's own samples.")
    private boolean noChildren;

    ReportOptions options() {
        ReportOptions options = new ReportOptions();
        options.children = !noChildren;
        options.showSamples = showSamples;
        return options;
    }
}
