package dev.pugmark.dist;

import dev.pugmark.base.text.Version;
import dev.pugmark.cli.Commands;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** Man pages, in roff. */
final class ManPages {
    private static final List<List<String>> ENVIRONMENT = List.of(
            List.of("PUGMARK_JAVA_HOME", "The Java to run on, 25 or later."),
            List.of("PUGMARK_JAVA_OPTS", "More options for it, such as -Xmx8g."),
            List.of("PUGMARK_PREPARE", "If it is no, a release makes no start-up cache."),
            List.of("PUGMARK_CACHE", "The folder for copies of recorded binaries."),
            List.of("PUGMARK_CACHE_MB", "The most that this folder may hold."),
            List.of("PUGMARK_EVENT_TABLES", "A folder of the vendor's JSON event tables."),
            List.of("PUGMARK_DEBUG", "If it is set, a failure shows its stack trace."),
            List.of("DEBUGINFOD_URLS", "Servers to ask for debug files."),
            List.of("TMPDIR", "The folder for scratch files."));

    private final LocalDate date;

    ManPages(LocalDate date) {
        this.date = date;
    }

    static String nameOf(Commands.Entry entry) {
        return "pugmark-" + entry.name().replace(' ', '-');
    }

    String overview() {
        StringBuilder page = start("pugmark", "Record and analyse Linux perf profiles and hardware traces");
        page.append(".SH SYNOPSIS\n.B pugmark\n.I COMMAND\n.RI [ OPTIONS ]\n.SH DESCRIPTION\n")
                .append(line("Pugmark records through perf_event_open, reads anyone's perf.data, and says why when"
                        + " something cannot be known. To begin: pugmark profile -- PROGRAM"))
                .append(".SH COMMANDS\n");
        for (Commands.Entry entry : Commands.ALL) {
            item(page, bold(nameOf(entry)) + "(1)", entry.summary() + ".");
        }
        page.append(".SH ENVIRONMENT\n");
        ENVIRONMENT.forEach(variable -> item(page, bold(variable.getFirst()), variable.getLast()));
        return page.append(".SH \"EXIT STATUS\"\n")
                .append(line("0 on success, 1 on a failure, 2 for a wrong command line, 3 for a regression that diff"
                        + " finds. A command that runs a program passes on that program's status."))
                .append(".SH \"SEE ALSO\"\n.BR perf_event_open (2),\nand the docs folder of the release.\n")
                .toString();
    }

    String of(Commands.Entry entry) {
        CommandSpec spec = entry.parser().getCommandSpec();
        StringBuilder page = start(nameOf(entry), entry.summary());
        page.append(".SH SYNOPSIS\n").append(bold("pugmark " + entry.name())).append(" [\\fIOPTIONS\\fR]");
        for (PositionalParamSpec parameter : spec.positionalParameters()) {
            String label = italic(parameter.paramLabel()) + (parameter.isMultiValue() ? "..." : "");
            page.append(parameter.arity().min() == 0 ? " [" + label + "]" : " " + label);
        }
        page.append("\n.SH DESCRIPTION\n");
        paragraphs(page, spec.usageMessage().description());
        if (entry.needsLinux()) {
            paragraphs(page, "It needs Linux.");
        }
        page.append(".SH OPTIONS\n");
        for (PositionalParamSpec parameter : spec.positionalParameters()) {
            item(page, italic(parameter.paramLabel()), description(parameter));
        }
        for (OptionSpec option : spec.options()) {
            if (!option.hidden()) {
                item(page, heading(option), description(option));
            }
        }
        if (spec.usageMessage().footer().length > 0) {
            page.append(".SH NOTES\n");
            paragraphs(page, spec.usageMessage().footer());
        }
        return page.append(".SH \"SEE ALSO\"\n.BR pugmark (1)\n").toString();
    }

    /** What the help says of a flag, on one line. */
    static String description(ArgSpec argument) {
        return String.join(" ", argument.description()).replaceAll("\\s+", " ").strip();
    }

    private StringBuilder start(String name, String summary) {
        return new StringBuilder(".TH %s 1 %s \"Pugmark %s\" \"Pugmark Manual\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n"
                .formatted(escape(name.toUpperCase(Locale.ROOT)), date, Version.NUMBER, escape(name), escape(summary)));
    }

    private static String heading(OptionSpec option) {
        String names = Completions.namesOf(option).stream().map(ManPages::bold).collect(Collectors.joining(", "));
        if (option.arity().max() == 0) {
            return names;
        }
        String label = italic(option.paramLabel());
        return names + (option.arity().min() == 0 ? "[=" + label + "]" : " " + label);
    }

    /** Picocli takes these texts as formats. An indented line is an example, and keeps its layout. */
    private static void paragraphs(StringBuilder page, String... texts) {
        page.append(".PP\n");
        Arrays.stream(texts)
                .flatMap(text -> (text.replace("%n", "\n").replace("%%", "%") + "\n").lines())
                .forEach(text -> page.append(
                        text.isBlank()
                                ? ".sp\n"
                                : text.startsWith(" ") ? ".nf\n" + line(text) + ".fi\n" : line(text) + ".br\n"));
    }

    private static void item(StringBuilder page, String heading, String text) {
        page.append(".TP\n").append(heading).append('\n').append(line(text));
    }

    /** The empty character keeps a leading dot from being a request. */
    private static String line(String text) {
        return "\\&" + escape(text) + "\n";
    }

    private static String bold(String text) {
        return "\\fB" + escape(text) + "\\fR";
    }

    private static String italic(String text) {
        return "\\fI" + escape(text) + "\\fR";
    }

    /** Left alone, these would be typeset, and could not be pasted into a shell. */
    private static String escape(String text) {
        StringBuilder roff = new StringBuilder();
        text.codePoints()
                .forEach(point -> roff.append(
                        switch (point) {
                            case '\\' -> "\\e";
                            case '-' -> "\\-";
                            case '\'' -> "\\(aq";
                            case '`' -> "\\(ga";
                            case '^' -> "\\(ha";
                            case '~' -> "\\(ti";
                            default -> point < 0x80 ? Character.toString(point) : "\\[u%04X]".formatted(point);
                        }));
        return roff.toString();
    }
}
