package dev.pugmark.cli;

import picocli.CommandLine.Option;

public final class JsonFlag {
    @Option(names = "--json", description = "Print one JSON object, with nothing left out.")
    public boolean isGiven;
}
