package dev.pugmark.cli;

import dev.pugmark.export.text.script.HeaderText;
import dev.pugmark.export.text.script.RecordDump;
import dev.pugmark.recording.perfdata.PerfData;
import picocli.CommandLine.Option;

/** The flags that show the recording itself. */
final class HeaderFlags {
    @Option(names = "--header", description = "Print the recording's header first.")
    private boolean header;

    @Option(names = "--header-only", description = "Print only the header.")
    private boolean headerOnly;

    @Option(
            names = {"-D", "--dump-raw-trace"},
            description = "Print the raw records.")
    private boolean dump;

    boolean isGiven() {
        return header || headerOnly || dump;
    }

    /** Prints what was asked for. Returns true if nothing else is to be printed. */
    boolean printInsteadOfSamples(PerfData data, Console console) {
        if (header || headerOnly) {
            console.print(HeaderText.of(data));
        }
        if (dump && !headerOnly) {
            RecordDump.print(data, console.out());
        }
        if (dump || headerOnly) {
            console.report(data.findings().list());
        }
        return dump || headerOnly;
    }
}
