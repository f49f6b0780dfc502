package dev.pugmark.cli;

import dev.pugmark.base.bytes.FileNames;
import dev.pugmark.base.bytes.FilesInUse;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParseResult;

/** Goes through the files on a command line, whatever their flag, before the command runs. */
final class NamedFiles {
    private static final Set<String> OUTPUT_FLAGS = Set.of("--output", "--html");

    private NamedFiles() {}

    /** Refuses names that the JVM has mangled, and keeps the inputs from being written over. */
    static void check(ParseResult parsed, Action action) {
        for (OptionSpec option : parsed.matchedOptions()) {
            boolean namesFile =
                    option.paramLabel().contains("FILE") || option.paramLabel().contains("DIR");
            for (String value : option.stringValues()) {
                if (namesFile || value.contains("file://")) {
                    FileNames.checkArgument(value);
                }
                if (namesFile && !value.equals("-") && !OUTPUT_FLAGS.contains(option.longestName())) {
                    noteInput(value, option.longestName().equals("--kcore"));
                }
            }
        }
        for (PositionalParamSpec words : parsed.matchedPositionalsSet()) {
            List<String> values = words.stringValues();
            if (!(action instanceof RunsProgram)) {
                if (words.paramLabel().contains("FILE") || words.auxiliaryTypes()[0] == Path.class) {
                    values.forEach(FileNames::checkArgument);
                }
            } else if (!values.isEmpty() && values.getFirst().contains("/") && new File(values.getFirst()).isFile()) {
                // The program itself gets its words as they were typed.
                noteInput(values.getFirst(), false);
            }
        }
    }

    private static void noteInput(String name, boolean withContent) {
        File file = new File(name);
        if (file.exists()) {
            FilesInUse.noteGiven(file.toPath());
        }
        for (File part : Objects.requireNonNullElse(withContent ? file.listFiles() : null, new File[0])) {
            FilesInUse.noteGiven(part.toPath());
        }
    }
}
