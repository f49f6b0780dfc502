package dev.pugmark.cli;

import dev.pugmark.cli.live.DoctorCommand;
import dev.pugmark.cli.live.ListCommand;
import dev.pugmark.cli.live.MemRecordCommand;
import dev.pugmark.cli.live.RecordCommand;
import dev.pugmark.cli.live.StatCommand;
import java.util.List;
import java.util.function.Supplier;

/** The table of commands. Only the one that runs is built: picocli's reflection is a large part of start-up. */
final class Commands {
    /** {@code name} may be two words, as in "mem report". */
    record Entry(String name, String summary, Supplier<Action> factory) {}

    static final List<Entry> ALL = List.of(
            // One line each, in the order of the help.
            new Entry("profile", "Run a program and show where its time goes", () -> new ProfileCommand()),
            new Entry("record", "Sample a command or running processes into perf.data", () -> new RecordCommand()),
            new Entry("report", "Show where the time goes", () -> new ReportCommand()),
            new Entry("annotate", "Show a function's hot lines and instructions", () -> new AnnotateCommand()),
            new Entry("top", "Show where the time goes, live", () -> new TopCommand()),
            new Entry("script", "Print every sample", () -> new ScriptCommand()),
            new Entry("archive", "Pack a recording with the files that it needs", () -> new ArchiveCommand()),
            new Entry("view", "Explore a recording in a browser", () -> new ViewCommand()),
            new Entry("diff", "Compare two recordings", () -> new DiffCommand()),
            new Entry(
                    "export",
                    "Write a recording for pprof, Perfetto, Firefox and other tools",
                    () -> new ExportCommand()),
            new Entry("sql", "Query recordings with SQL", () -> new SqlCommand()),
            new Entry("info", "Show what a recording holds", () -> new InfoCommand()),
            new Entry("evlist", "List a recording's events", () -> new EvlistCommand()),
            new Entry("buildid-list", "List a recording's build ids", () -> new BuildIdListCommand()),
            new Entry("unwind-info", "Print or check the unwind rules of an ELF file", () -> new UnwindInfoCommand()),
            new Entry("stat", "Count events of a command, processes or CPUs", () -> new StatCommand()),
            new Entry("mem record", "Sample memory accesses", () -> new MemRecordCommand()),
            new Entry("mem report", "Show which code touches which data", () -> new MemReportCommand()),
            new Entry("list", "List this machine's events, or explain one", () -> new ListCommand()),
            new Entry("doctor", "Find out what can be measured here, and how to allow more", () -> new DoctorCommand()),
            new Entry("flow", "Print what ran, from an Intel PT trace", () -> new FlowCommand()),
            new Entry(
                    "explain", "Say where a trace and the code on disk disagree, and why", () -> new ExplainCommand()),
            new Entry(
                    "kernel patches",
                    "List how the traced kernel had patched itself",
                    () -> new KernelPatchesCommand()),
            new Entry("version", "Print the version", () -> new VersionCommand()));

    private Commands() {}
}
