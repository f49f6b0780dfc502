package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Prints the table of docs/performance.md. {@code scripts/bench} makes the inputs and starts this. */
public final class CommandTable {
    private final Path inputs;
    private final String pugmark;
    private final String newPerf;
    private final String samply;
    private final int rounds;
    private final Pattern chosen;

    private CommandTable(String[] args) {
        inputs = Path.of(args[0]);
        pugmark = args[1];
        newPerf = args[2];
        samply = args[3];
        rounds = Integer.parseInt(args[4]);
        chosen = Pattern.compile(args[5]);
    }

    /** The inputs' folder, the launcher, the newer perf, samply, the number of rounds, and a pattern for the rows. */
    public static void main(String[] args) {
        new CommandTable(args).run();
    }

    private void run() {
        System.out.println("| Command | Pugmark | Faster peer | Its time | Times as fast |\n|---|---|---|---|---|");
        besidePerf("report --stdio -i fp.data");
        besidePerf("report --stdio --no-children -i fp.data");
        besidePerf("script -i fp.data");
        besidePerf("report --stdio -i dwarf.data");
        row(
                "export --format folded --no-inline -i dwarf.data",
                rounds,
                Map.of("samply", words(samply, "import --save-only -o scratch.json.gz dwarf.data")));
        besidePerf("report --stdio -i build.data");
        besidePerf("report --stdio --sort srcline -i jvm.data");
        besidePerf("report --stdio --sort srcline -i jvm-stacks.data");
        besidePerf("record -o scratch.data -- true");
        List<String> empty = List.of(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("java.class.path"),
                Empty.class.getName());
        row("report --stdio -i tiny.data", 5 * rounds, Map.of("empty Java program", empty));
        row("report --stdio -i tiny-user.data", 5 * rounds, Map.of("empty Java program", empty));
    }

    private void besidePerf(String arguments) {
        row(
                arguments,
                rounds,
                Map.of("installed perf", words("perf", arguments), "newest perf", words(newPerf, arguments)));
    }

    private void row(String arguments, int times, Map<String, List<String>> peers) {
        if (!chosen.matcher(arguments).find()) {
            return;
        }
        List<String> names = List.copyOf(peers.keySet());
        List<Race.Time> results = new Race(inputs, times)
                .run(Stream.concat(names.stream().map(peers::get), Stream.of(words(pugmark, arguments)))
                        .toList());
        Race.Time ours = results.getLast();
        Race.Time best =
                Collections.min(results.subList(0, names.size()), Comparator.comparingDouble(Race.Time::median));
        System.out.printf(
                Locale.ROOT,
                "| `%s` | %s | %s | %s | %.2f |%n",
                arguments,
                ours,
                names.get(results.indexOf(best)),
                best,
                best.median() / ours.median());
    }

    private static List<String> words(String program, String arguments) {
        return Stream.concat(Stream.of(program), Stream.of(arguments.split(" ")))
                .toList();
    }
}
