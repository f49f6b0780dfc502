package dev.pugmark.cli.dist;

import dev.pugmark.cli.Commands;
import dev.pugmark.cli.RunsProgram;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Completion scripts. Picocli writes bash's; zsh has its own, which also shows what each flag does. */
final class Completions {
    private Completions() {}

    static String bash() {
        CommandLine root = new CommandLine(CommandSpec.create().name("pugmark"));
        for (Commands.Entry entry : Commands.ALL) {
            List<String> words = List.of(entry.name().split(" "));
            CommandLine parent = root;
            if (words.size() > 1) {
                if (!root.getSubcommands().containsKey(words.getFirst())) {
                    root.addSubcommand(words.getFirst(), CommandSpec.create());
                }
                parent = root.getSubcommands().getOrDefault(words.getFirst(), root);
            }
            parent.addSubcommand(words.getLast(), entry.parser().setCommandName(words.getLast()));
        }
        return AutoComplete.bash("pugmark", root);
    }

    static String zsh() {
        StringBuilder cases = new StringBuilder();
        Map<String, StringJoiner> choices = new LinkedHashMap<>();
        for (Commands.Entry entry : Commands.ALL) {
            List<String> words = List.of(entry.name().split(" "));
            choices.computeIfAbsent(words.size() > 1 ? words.getFirst() : "", _ -> new StringJoiner(" "))
                    .add(quote(words.getLast() + ":" + entry.summary()));
            cases.append("%s*)\n    shift %d words; (( CURRENT -= %<d ))\n    _arguments -s -S%s ;;\n"
                    .formatted(quote(entry.name() + " "), words.size(), zshArguments(entry.parser())));
        }
        StringJoiner firstWords = choices.getOrDefault("", new StringJoiner(" "));
        choices.remove("");
        choices.forEach((group, members) -> {
            firstWords.add(quote(group));
            cases.append(zshChoice(quote(group + " "), members));
        });
        // What is matched is the words before the cursor, each with a space after it.
        return "#compdef pugmark\n\nlocal -a choices\ncase \"${words[2,CURRENT-1]} \" in\n" + cases
                + zshChoice("' '|'help '", firstWords) + "esac\n";
    }

    /** With the opposite of a flag that can be negated. */
    static List<String> namesOf(OptionSpec option) {
        List<String> names = new ArrayList<>(List.of(option.names()));
        if (option.negatable()) {
            for (String name : option.names()) {
                String opposite = option.command().negatableOptionTransformer().makeNegative(name, option.command());
                if (!names.contains(opposite)) {
                    names.add(opposite);
                }
            }
        }
        return names;
    }

    private static String zshChoice(String pattern, StringJoiner choices) {
        return pattern + ")\n    choices=(" + choices + ")\n    _describe command choices ;;\n";
    }

    private static String zshArguments(CommandLine parser) {
        StringBuilder text = new StringBuilder();
        for (OptionSpec option : parser.getCommandSpec().options()) {
            for (String name : option.hidden() ? List.<String>of() : namesOf(option)) {
                text.append(" \\\n        ").append(quote("*" + name + zshOption(name, option)));
            }
        }
        if (parser.getCommand() instanceof RunsProgram) {
            text.append(" \\\n        '(-)1:program:_command_names -e' '*::argument:_normal'");
        } else if (!parser.getCommandSpec().positionalParameters().isEmpty()) {
            text.append(" \\\n        '*:file:_files'");
        }
        return text.toString();
    }

    private static String zshOption(String name, OptionSpec option) {
        String help = "[" + ManPages.description(option).replaceAll("[\\[\\]\\\\:]", "\\\\$0") + "]";
        if (option.arity().max() == 0) {
            return help;
        }
        boolean isLong = name.startsWith("--");
        String label = option.paramLabel().replace(":", "\\:");
        String values = option.completionCandidates() == null
                ? "_files"
                : "(" + String.join(" ", option.completionCandidates()).toLowerCase(Locale.ROOT) + ")";
        return option.arity().min() == 0
                ? (isLong ? "=-" : "-") + help + "::" + label + ":" + values
                : (isLong ? "=" : "+") + help + ":" + label + ":" + values;
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
