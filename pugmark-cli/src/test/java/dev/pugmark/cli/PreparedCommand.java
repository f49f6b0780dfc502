package dev.pugmark.cli;

import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import picocli.CommandLine;

/** A command whose flags are parsed once, for callers that run it very often: parsing them is most of a tiny run. */
public final class PreparedCommand {
    private final Action action;

    public PreparedCommand(String name, List<String> flags) {
        CommandLine parser = Commands.ALL.stream()
                .filter(entry -> entry.name().equals(name))
                .findFirst()
                .orElseThrow()
                .parser();
        parser.parseArgs(flags.toArray(new String[0]));
        action = parser.getCommand();
    }

    /** Discards the output, and lets every failure through. */
    public void run() {
        action.run(new Console(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream()));
    }
}
