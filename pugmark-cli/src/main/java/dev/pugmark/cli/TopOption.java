package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

final class TopOption {
    @Option(
            names = "--top",
            paramLabel = "N",
            description = "How many functions to print. Default: what fits a screen; in diff, 30.")
    private @Nullable Integer count;

    int or(int standard) {
        return count == null ? standard : count;
    }

    void check() {
        Failures.refuseIf(or(1) < 1, "--top needs a number above zero");
    }
}
