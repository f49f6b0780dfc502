package dev.pugmark.dist;

import dev.pugmark.cli.Commands;
import dev.pugmark.cli.RunsProgram;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/** Completion scripts. Picocli's own for bash would offer no files after a flag such as {@code -i}. */
final class Completions {
    /** Where it offers nothing, bash completes the name of a file. Bash makes three words of {@code --flag=value}. */
    private static final String BASH = """
            _complete_pugmark() {
                local IFS=$' \\n' word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
                local before="${COMP_WORDS[*]:1:COMP_CWORD-1} " choices='' flags='' runs=''
                [[ $word == = ]] && word=''
                [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
                case $before in
            CASES
                esac
                if [[ $before != *' -- '* ]]; then
                    [[ $word == -* ]] && choices=$flags
                    COMPREPLY=($(compgen -W "$choices" -- "$word"))
                elif [[ $runs && ${before#* -- } == '' && $word != */* ]]; then
                    COMPREPLY=($(compgen -c -- "$word"))
                fi
            }
            complete -o default -F _complete_pugmark pugmark
            """;

    private Completions() {}

    static String bash() {
        StringBuilder cases = new StringBuilder();
        Map<String, Set<String>> nextWords = new LinkedHashMap<>();
        for (Commands.Entry entry : Commands.ALL) {
            List<String> words = List.of(entry.name().split(" "));
            nextWords.computeIfAbsent("' '|'help '", _ -> new LinkedHashSet<>()).add(words.getFirst());
            if (words.size() > 1) {
                nextWords
                        .computeIfAbsent(quote(words.getFirst() + " "), _ -> new LinkedHashSet<>())
                        .add(words.getLast());
            }
            cases.append(bashCase(quote(entry.name() + " ") + "*", bashArguments(entry.parser())));
        }
        nextWords.forEach((pattern, words) ->
                cases.append(bashCase(pattern, "choices=" + quote(String.join(" ", words)))));
        return BASH.replace("CASES\n", cases);
    }

    private static String bashCase(String pattern, String commands) {
        return "    " + pattern + ")\n        " + commands + " ;;\n";
    }

    private static String bashArguments(CommandLine parser) {
        StringJoiner flags = new StringJoiner(" ");
        StringBuilder values = new StringBuilder();
        for (OptionSpec option : parser.getCommandSpec().options()) {
            for (String name : option.hidden() ? List.<String>of() : namesOf(option)) {
                flags.add(name);
                if (option.arity().min() > 0 && option.completionCandidates() != null) {
                    values.append("\n        [[ $previous == %s ]] && choices=%s"
                            .formatted(quote(name), quote(candidatesOf(option))));
                }
            }
        }
        return (parser.getCommand() instanceof RunsProgram ? "runs=yes " : "") + "flags=" + quote(flags.toString())
                + values;
    }

    private static String candidatesOf(OptionSpec option) {
        return String.join(" ", option.completionCandidates()).toLowerCase(Locale.ROOT);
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
        String values = option.completionCandidates() == null ? "_files" : "(" + candidatesOf(option) + ")";
        return option.arity().min() == 0
                ? (isLong ? "=-" : "-") + help + "::" + label + ":" + values
                : (isLong ? "=" : "+") + help + ":" + label + ":" + values;
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
