package dev.pugmark.cli;

/** What to do instead of the commands that only perf has. docs/from-perf.md lists the same. */
final class PerfCommands {
    private PerfCommands() {}

    static String insteadOf(String command) {
        return switch (command) {
            case "inject" -> "for Intel PT and CoreSight, give --itrace to the command that reads the recording";
            case "data" -> "use export, or sql --format json";
            case "timechart" -> "use record --switch-events, then view or export --format perfetto";
            case "trace", "lock", "kmem", "kwork" ->
                "record its tracepoints, as in record -e 'syscalls:sys_enter_*', and query their fields with sql";
            case "c2c" -> "mem report --sort dcacheline,snoop,symbol gives a part of it";
            case "kvm" -> "report and script take guests' kernels, as with --guestkallsyms";
            case "probe" -> "make the probe with perf or in tracefs; it is then a tracepoint like any other";
            case "buildid-cache" -> "record fills its own cache, and perf's is read";
            case "bench", "check", "config", "daemon", "ftrace", "iostat", "kallsyms", "test" -> "use perf for it";
            default -> "pugmark --help lists those that there are";
        };
    }
}
