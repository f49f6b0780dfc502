package dev.pugmark.cli.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Commands;
import java.io.IOException;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Every command and flag that was released, with the values that it takes. */
class FlagsTest {
    @Test
    void noneIsRemovedAndNewOnesAreRecorded() throws IOException {
        Golden golden = new Golden("flags");
        Set<String> lines = new TreeSet<>();
        for (Commands.Entry command : Commands.ALL) {
            CommandSpec spec = command.parser().getCommandSpec();
            for (OptionSpec option : spec.options()) {
                for (String name : option.names()) {
                    describe(command.name() + " " + name, option, lines);
                    if (option.negatable()) {
                        lines.add(command.name() + " " + name + " can be negated");
                    }
                }
            }
            spec.positionalParameters()
                    .forEach(
                            parameter -> describe(command.name() + " argument " + parameter.index(), parameter, lines));
        }
        assertThat(golden.text().lines().filter(line -> !lines.contains(line)))
                .as("released flags that are gone or changed")
                .isEmpty();
        golden.check(String.join("\n", lines) + "\n");
    }

    private static void describe(String name, ArgSpec argument, Set<String> lines) {
        lines.add(name + " takes " + argument.arity() + (argument.required() ? ", required" : ""));
        if (argument.completionCandidates() != null) {
            argument.completionCandidates()
                    .forEach(value -> lines.add(name + " accepts " + value.toLowerCase(Locale.ROOT)));
        }
    }
}
