package dev.pugmark.cli;

import picocli.CommandLine.Option;

/** Also accepted where no names are looked for, as in perf. {@link SymbolFlags} reads it. */
final class ForceFlag {
    @Option(
            names = {"-f", "--force"},
            description = "Use a --vmlinux of another build than the recorded one. A file's owner never matters here.")
    boolean isGiven;
}
