package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The share of whole and right stacks for one planted program in each language: under plain {@code profile}, under plain
 * {@code perf record -g}, and under perf with the best of all that one can do for it.
 */
final class LanguageSuite {
    private static final String SECONDS = " 4";
    private static final double COMPILED_GOAL = 97;
    private static final double SCRIPT_GOAL = 90;
    private static final Pattern PLANTED_NAME =
            Pattern.compile("(?<![\\w$])p_(work|outer|middle|inner|deep|spin|sort|compare)\\b");
    /** Every stack that the programs can have, outermost first. */
    private static final Pattern PLANTED =
            Pattern.compile("work( outer( middle( inner)?)?|( deep){1,20}|( deep){20} spin| sort( compare)?)?");
    /** A walk by frame pointers ends a frame or two short of the root, which is counted as whole. */
    private static final Pattern ROOT =
            Pattern.compile("_start|_*(GI___)?clone3?|__libc_start_.*|start_thread|runtime\\.(goexit|main).*");

    private record Sample(List<String> innermostFirst) {}

    private final Bench bench;
    private final Path sources;
    private final Path oracles = Path.of(Bench.property("oracles"));
    private final Table table = new Table(
            "Program", "Samples", "Whole and right", "Goal", "`perf record -g`", "perf at its best", "py-spy");

    LanguageSuite(Bench bench) {
        this.bench = bench;
        sources = bench.root().resolve("pugmark-bench/src/main/resources/languages");
    }

    void run() {
        sh("cp '" + sources + "'/* .; gcc -O2 planted.c -o c; g++ -O2 planted.cc -o cc; rustc -O planted.rs -o rust; '"
                + oracles + "/go/bin/go' build -o go planted.go");
        for (Map.Entry<String, String> each : List.of(
                Map.entry("C", "c"), Map.entry("C++", "cc"), Map.entry("Rust", "rust"), Map.entry("Go", "go"))) {
            compare(each.getKey(), "./" + each.getValue(), "", COMPILED_GOAL, "");
        }
        String jdk = System.getProperty("java.home");
        sh(jdk + "/bin/javac Planted.java");
        compare(
                "Java " + Runtime.version().feature(),
                jdk + "/bin/java Planted",
                "JAVA_TOOL_OPTIONS='-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit'",
                COMPILED_GOAL,
                "");
        for (String version : List.of("3.12", "3.14")) {
            String python = oracles + "/python-" + version + "/bin/python planted.py";
            compare(
                    "Python " + version,
                    python,
                    "PYTHONPERFSUPPORT=1 PYTHON_PERF_JIT_SUPPORT=1",
                    SCRIPT_GOAL,
                    spy(python));
        }
        String node = oracles + "/nodejs/bin/node";
        String name =
                "Node.js " + sh(node + " -p 'parseInt(process.versions.node)'").strip();
        String options = "NODE_OPTIONS='--perf-basic-prof --interpreted-frames-native-stack'";
        compare(name, node + " planted.js", options, SCRIPT_GOAL, "");
        compare(
                name + ", no inlining",
                node + " --no-turbo-inlining --no-maglev-inlining planted.js",
                options,
                SCRIPT_GOAL,
                "");
    }

    /** {@code help} holds the variables that make the runtime describe its code to perf. */
    private void compare(String name, String command, String help, double goal, String spy) {
        String launcher = Bench.property("launcher");
        List<Sample> ours = working(sh(launcher + " profile -o data --html page -- " + command + SECONDS + " >&2; "
                + launcher + " script -i data -F tid,time,ip,sym"));
        double right = rightPercent(ours);
        double plain = perf(bench.newPerf(), "", "fp", command);
        double byFramePointer = help.isEmpty() ? plain : perf(bench.newPerf(), help, "fp", command);
        double byTables = perf(bench.newPerf(), help, "dwarf,65528", command);
        if (Math.max(byFramePointer, byTables) < goal) {
            // Debian's two versions unwind with different libraries.
            byTables = Math.max(byTables, perf("perf", help, "dwarf,65528", command));
        }
        table.row(
                name,
                Integer.toString(ours.size()),
                percent(right),
                Table.atLeast(right, goal, "%"),
                percent(plain),
                percent(Math.max(byFramePointer, byTables)),
                spy);
    }

    private double perf(String program, String variables, String callGraph, String command) {
        String perf = program + " --buildid-dir perf-cache";
        // The shell's id is the program's, and names the files that its runtime leaves.
        return rightPercent(working(sh(variables + " " + perf
                + " record -q -N -k mono -e cpu-clock -F 250 -m 16M --call-graph "
                + callGraph + " -o peer -- sh -c 'echo $$ >pid; exec " + command + SECONDS + "' >&2; pid=$(cat pid); "
                + "trap 'rm -f /tmp/perf-$pid.map /tmp/jit-$pid.dump /tmp/jitted-$pid-*.so' EXIT; "
                + "if [[ -e /tmp/jit-$pid.dump ]]; then " + perf
                + " inject --jit -i peer -o injected; mv injected peer; fi; "
                + perf + " script -i peer --no-inline --max-stack 1000 -F tid,time,ip,sym")));
    }

    /** It sees only Python's frames, so a stack is whole if it starts in the module. */
    private String spy(String command) {
        // It may fail to wait for a program that has ended, after it has written its file.
        String folded = sh("rm -f spied; " + oracles + "/py-spy/bin/py-spy record -r 250 -f raw -o spied -- " + command
                + SECONDS + " >&2 || true; cat spied");
        long all = 0;
        long right = 0;
        for (String line :
                folded.lines().filter(each -> each.contains("planted.py")).toList()) {
            long count = Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
            all += count;
            right += line.startsWith("<module>") && isPlanted(List.of(line.split(";", -1))) ? count : 0;
        }
        return percent(100.0 * right / all);
    }

    /** The samples of the busiest thread, without the first quarter and the last twentieth: its start and its exit. */
    private static List<Sample> working(String script) {
        Map<String, List<Sample>> byThread = new HashMap<>();
        List<String> frames = new ArrayList<>();
        for (String line : script.lines().filter(each -> !each.isBlank()).toList()) {
            String[] words = line.strip().split("\\s+", 2);
            if (line.startsWith("\t")) {
                frames.add(words.length > 1 ? words[1] : "");
            } else {
                frames = new ArrayList<>();
                byThread.computeIfAbsent(words[0], _ -> new ArrayList<>()).add(new Sample(frames));
            }
        }
        List<Sample> samples = Collections.max(byThread.values(), Comparator.comparingInt(List::size));
        return samples.subList(samples.size() / 4, samples.size() - samples.size() / 20);
    }

    private static double rightPercent(List<Sample> samples) {
        long right = samples.stream()
                .map(sample -> sample.innermostFirst().reversed())
                .filter(frames ->
                        !frames.isEmpty() && ROOT.matcher(frames.getFirst()).matches() && isPlanted(frames))
                .count();
        return 100.0 * right / samples.size();
    }

    /** Other frames may lie between the planted ones: the language's own, a closure's, or a library's. */
    private static boolean isPlanted(List<String> outermostFirst) {
        StringJoiner planted = new StringJoiner(" ");
        for (String frame : outermostFirst) {
            Matcher name = PLANTED_NAME.matcher(frame);
            if (name.find() && !frame.matches(".*(\\.func\\d|closure).*")) {
                planted.add(name.group(1));
            }
        }
        return PLANTED.matcher(planted.toString()).matches();
    }

    private String sh(String script) {
        return bench.output(List.of("bash", "-ec", script));
    }

    private static String percent(double value) {
        return String.format(Locale.ROOT, "%.1f%%", value);
    }
}
