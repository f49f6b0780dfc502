package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import picocli.CommandLine.Option;

final class TopOption {
    @Option(names = "--top", paramLabel = "N", description = "How many functions to print. Default: 20; in diff, 30.")
    int count;

    TopOption(int standard) {
        count = standard;
    }

    void check() {
        Failures.refuseIf(count < 1, "--top needs a number above zero");
    }
}
