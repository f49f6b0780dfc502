package dev.pugmark.cli;

import dev.pugmark.cli.live.DoctorCommand;
import dev.pugmark.cli.live.ListCommand;
import dev.pugmark.cli.live.MemRecordCommand;
import dev.pugmark.cli.live.RecordCommand;
import dev.pugmark.cli.live.SchedRecordCommand;
import dev.pugmark.cli.live.StatCommand;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The table of commands. Only the one that runs is built: picocli's reflection is a large part of start-up. */
public final class Commands {
    /** {@code name} may be two words, as in "mem report". */
    public record Entry(String name, String summary, Supplier<Action> factory, boolean needsLinux) {
        /** A parser that fills a new {@link Action}. Man pages and completions are made from it too. */
        public CommandLine parser() {
            // Otherwise picocli searches every jar for Groovy, and loads the JDBC and time classes to offer converters.
            System.setProperty("picocli.disable.closures", "true");
            System.setProperty("picocli.converters.excludes", "java.(sql|time).*");
            Action action = factory.get();
            CommandLine parser = new CommandLine(action)
                    .setCommandName("pugmark " + name)
                    .setExpandAtFiles(false)
                    .setInterpolateVariables(false)
                    .setOverwrittenOptionsAllowed(true)
                    .setCaseInsensitiveEnumValuesAllowed(true)
                    .setStopAtPositional(action instanceof RunsProgram);
            parser.getCommandSpec()
                    .addOption(OptionSpec.builder("-h", "--help")
                            .usageHelp(true)
                            .description("Show this help.")
                            .build());
            parser.getCommandSpec().usageMessage().sortOptions(false);
            for (String withheld : action.withheldNames()) {
                withhold(withheld, parser.getCommandSpec());
            }
            return parser;
        }

        private static void withhold(String name, CommandSpec command) {
            OptionSpec option = command.findOption(name);
            String[] others = Stream.of(option.names())
                    .filter(other -> !other.equals(name))
                    .toArray(String[]::new);
            command.remove(option);
            if (others.length > 0) {
                command.addOption(option.toBuilder().names(others).build());
            }
        }
    }

    /** The commands that do one job. */
    record Group(String job, List<Entry> entries) {}

    static final List<Group> GROUPS = List.of(
            new Group(
                    "Find out why it is slow",
                    List.of(
                            live("profile", "Run a program and show where its time goes", () -> new ProfileCommand()),
                            live("top", "Show where the time goes, live", () -> new TopCommand()),
                            offline("diff", "Compare two recordings", () -> new DiffCommand()),
                            live(
                                    "doctor",
                                    "Find out what can be measured here, and how to allow more",
                                    () -> new DoctorCommand()))),
            new Group(
                    "Record and count",
                    List.of(
                            live(
                                    "record",
                                    "Sample a command or running processes into perf.data",
                                    () -> new RecordCommand()),
                            live("stat", "Count events of a command, processes or CPUs", () -> new StatCommand()),
                            live("list", "List this machine's events, or explain one", () -> new ListCommand()),
                            live("mem record", "Sample memory accesses", () -> new MemRecordCommand()),
                            live(
                                    "sched record",
                                    "Record the scheduler's switches and wake-ups",
                                    () -> new SchedRecordCommand()))),
            new Group(
                    "Read a recording",
                    List.of(
                            offline("report", "Show where the time goes", () -> new ReportCommand()),
                            offline("view", "Explore a recording in a browser", () -> new ViewCommand()),
                            offline(
                                    "annotate",
                                    "Show a function's hot lines and instructions",
                                    () -> new AnnotateCommand()),
                            offline("script", "Print every sample", () -> new ScriptCommand()),
                            offline("sql", "Query recordings with SQL", () -> new SqlCommand()),
                            offline("mem report", "Show which code touches which data", () -> new MemReportCommand()),
                            offline(
                                    "sched latency",
                                    "Show how long threads waited for a CPU",
                                    () -> new SchedLatencyCommand()),
                            offline(
                                    "sched timehist",
                                    "Print each turn of a thread on a CPU",
                                    () -> new SchedTimehistCommand()))),
            new Group(
                    "Pass a recording on",
                    List.of(
                            offline(
                                    "export",
                                    "Write a recording for pprof, Perfetto, Firefox and other tools",
                                    () -> new ExportCommand()),
                            offline(
                                    "archive",
                                    "Pack a recording with the files that it needs",
                                    () -> new ArchiveCommand()))),
            new Group(
                    "Follow a hardware trace",
                    List.of(
                            offline(
                                    "flow",
                                    "Print what ran, from an Intel PT or CoreSight trace",
                                    () -> new FlowCommand()),
                            offline(
                                    "explain",
                                    "Say where a trace and the code on disk disagree, and why",
                                    () -> new ExplainCommand()),
                            offline(
                                    "kernel patches",
                                    "List how the traced kernel had patched itself",
                                    () -> new KernelPatchesCommand()))),
            new Group(
                    "Look into files",
                    List.of(
                            offline("info", "Show what a recording holds", () -> new InfoCommand()),
                            offline("evlist", "List a recording's events", () -> new EvlistCommand()),
                            offline("buildid-list", "List a recording's build ids", () -> new BuildIdListCommand()),
                            offline(
                                    "unwind-info",
                                    "Print or check the unwind rules of an ELF file",
                                    () -> new UnwindInfoCommand()),
                            offline("version", "Print the version", () -> new VersionCommand()))));

    public static final List<Entry> ALL =
            GROUPS.stream().flatMap(group -> group.entries().stream()).toList();

    private Commands() {}

    static boolean isLinux() {
        return System.getProperty("os.name").equals("Linux");
    }

    private static Entry live(String name, String summary, Supplier<Action> factory) {
        return new Entry(name, summary, factory, true);
    }

    private static Entry offline(String name, String summary, Supplier<Action> factory) {
        return new Entry(name, summary, factory, false);
    }
}
