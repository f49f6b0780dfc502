package dev.pugmark.cli;

import picocli.CommandLine.Option;

/** Pages and exports get passed on, and a program's arguments can hold a password. */
final class ArgumentsOption {
    @Option(names = "--arguments", description = "Put the program's arguments in the result. Default: only its name.")
    boolean isGiven;
}
