package dev.pugmark.cli;

import dev.pugmark.base.text.Version;
import picocli.CommandLine.Command;

@Command(description = "Prints the version.")
final class VersionCommand implements Action {
    @Override
    public int run(Console console) {
        console.print("pugmark version " + Version.NUMBER + "\n");
        return 0;
    }
}
