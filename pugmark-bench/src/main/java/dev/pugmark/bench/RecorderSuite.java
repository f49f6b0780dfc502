package dev.pugmark.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What recording costs an ordinary user, with waits and the usual heap. */
final class RecorderSuite {
    static final String MANY_FUNCTIONS = "pugmark-bench/src/main/resources/many.c";

    /** Ends a script whose parent is the recorder: the ticks of both, and the recorder's peak. */
    private static final String ACCOUNT = "; read -a own </proc/$$/stat; read -a parent </proc/$PPID/stat;"
            + " echo program $((own[15] + own[16])) recorder $((parent[13] + parent[14])) $(grep VmHWM /proc/$PPID/status)";

    /** The line of {@link #ACCOUNT}, and the seconds until the recorder's first line after it. */
    private record Account(String line, double seconds) {
        double share() {
            return 100 * LiveSuite.find(line, "recorder (\\d+)") / LiveSuite.find(line, "program (\\d+)");
        }

        double megabytes() {
            return LiveSuite.find(line, "VmHWM: (\\d+)") / 1024;
        }
    }

    private final Bench bench;
    private final Table table = new Table("Measure", "Pugmark", "Goal");

    RecorderSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        String compile = "g++ -O2 -c " + bench.inputs().resolve("heavy.cc") + " -o /dev/null";
        List<Account> runs =
                Stream.generate(() -> profile(compile)).limit(bench.rounds()).toList();
        double share = Race.Time.of(runs.stream().mapToDouble(Account::share).toArray())
                .median();
        double peak = runs.stream().mapToDouble(Account::megabytes).max().orElseThrow();
        double seconds = LiveSuite.find(runs.getFirst().line, "program (\\d+)") / 100;
        table.row(
                "The recorder's processor time under `profile`, over that of a compile of " + Math.round(seconds)
                        + " s",
                Table.number(share) + "%",
                Table.atMost(share, 5, "%"));
        table.row("Its peak memory there", Table.number(peak) + " MiB", Table.atMost(peak, 150, " MiB"));
        loss();
        Account minute = profile("while ((SECONDS < 60)); do " + compile + "; done");
        table.row("Its processor time, with a minute of such compiles", Table.number(minute.share()) + "%", "");
        table.row(
                "From the command's exit to the table there",
                Table.number(minute.seconds) + " s",
                Table.atMost(minute.seconds, 0.5, " s"));
    }

    private void loss() {
        Path program = bench.compile(MANY_FUNCTIONS, "-O2 -pthread");
        long lost = 0;
        long samples = 0;
        for (int round = 0; round < bench.rounds(); round++) {
            bench.output(recordMany(bench, program, 5, "data"));
            String info = bench.output(bench.pugmark("info --json -i data"));
            lost += (long) LiveSuite.find(info, "\"lost\": *(\\d+)");
            samples += (long) LiveSuite.find(info, "\"samples\": *(\\d+)");
        }
        table.row(
                "Samples lost at 4,000 Hz, with every core busy in 200,000 functions",
                lost + " of " + samples,
                Table.atMost((double) lost, 0, ""));
    }

    static List<String> recordMany(Bench bench, Path program, int seconds, Object output) {
        return Bench.unprivileged(bench.pugmark(
                "record -q -F 4000 --call-graph auto --off-cpu -o",
                output,
                program,
                Runtime.getRuntime().availableProcessors(),
                seconds));
    }

    private Account profile(String script) {
        List<String> command = Bench.unprivileged(bench.pugmark("profile -o data -- bash -c", script + ACCOUNT));
        try {
            Process process = new ProcessBuilder(command)
                    .directory(bench.scratch().toFile())
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try (BufferedReader out = process.inputReader(UTF_8)) {
                String line = out.readLine();
                long end = System.nanoTime();
                boolean hasTable = out.readLine() != null;
                double seconds = (double) (System.nanoTime() - end) / 1e9;
                out.transferTo(Writer.nullWriter());
                if (process.onExit().join().exitValue() != 0 || line == null || !hasTable) {
                    throw new IllegalStateException(command + " failed");
                }
                return new Account(line, seconds);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
