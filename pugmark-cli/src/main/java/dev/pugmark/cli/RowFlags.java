package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What {@code report} and {@code annotate} add. In perf, other commands have another -d. */
final class RowFlags extends ProfileFlags {
    @Option(
            names = "--percent-limit",
            paramLabel = "PERCENT",
            description =
                    "Leave out rows and branches below this. In annotate without SYMBOL, all but the hottest of the functions below it; the default there is 5.")
    private @Nullable Double limit;

    @Option(names = "-d", paramLabel = "NAMES", description = "The same as --dsos.")
    void binaries(String names) {
        dsos = names;
    }

    double percentLimit(double standard) {
        double percent = limit == null ? standard : limit;
        Failures.refuseIf(
                !(percent >= 0 && percent <= 100), "--percent-limit takes a number from 0 to 100, not " + percent);
        return percent;
    }
}
