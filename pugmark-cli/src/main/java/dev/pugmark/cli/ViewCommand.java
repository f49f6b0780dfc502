package dev.pugmark.cli;

import dev.pugmark.export.Format;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Writes a recording as one HTML file that works offline, and opens it in a browser.")
final class ViewCommand implements Action {
    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The page; - for standard output. Default: profile.html.")
    private String output = "profile.html";

    @Option(names = "--open", description = "Open the page, even when not run from a desktop's terminal.")
    private boolean opens;

    @Option(names = "--no-open", description = "Only write the page.")
    private boolean onlyWrites;

    @Mixin
    private final ExportFlags flags = new ExportFlags();

    @Override
    public int run(Console console) {
        Path page = output.equals("-") ? null : Path.of(output);
        flags.export(Format.HTML, page, console);
        if (page != null && Files.isRegularFile(page)) {
            boolean wanted = !onlyWrites && (opens || (console.errIsTerminal() && hasDesktop()));
            console.remark("wrote " + page + (wanted ? open(page) : "; open it in a browser"));
        }
        return 0;
    }

    /** Without one, xdg-open would start a text browser in this terminal. */
    private static boolean hasDesktop() {
        return isMac() || !(variable("BROWSER") + variable("DISPLAY") + variable("WAYLAND_DISPLAY")).isEmpty();
    }

    /** Returns the end of the sentence that says how it went. */
    private static String open(Path page) {
        // BROWSER is a list of commands, parted by colons, in which %s stands for the address.
        String chosen = variable("BROWSER").split(":", -1)[0].strip();
        String browser = !chosen.isEmpty() ? chosen : isMac() ? "open" : "xdg-open";
        String address = page.toAbsolutePath().normalize().toUri().toString();
        List<String> command = new ArrayList<>(List.of(browser.split(" +", -1)));
        command.replaceAll(word -> word.replace("%s", address));
        if (!browser.contains("%s")) {
            command.add(address);
        }
        try {
            new ProcessBuilder(command)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            return ", and gave it to " + command.getFirst();
        } catch (IOException e) {
            return "; open it in a browser (" + command.getFirst() + " cannot be run; BROWSER names another)";
        }
    }

    private static boolean isMac() {
        return System.getProperty("os.name").startsWith("Mac");
    }

    private static String variable(String name) {
        return System.getenv().getOrDefault(name, "");
    }
}
