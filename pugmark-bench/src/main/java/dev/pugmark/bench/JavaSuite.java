package dev.pugmark.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Java stacks beside async-profiler's. Both sample the same run of each program, but for the cost of sampling. */
final class JavaSuite {
    private static final String PROGRAMS = "pugmark-cli/src/test/resources/jit/";
    /** Not the same as ours, lest one profiler keep sampling the other. */
    private static final String PEER_OPTIONS =
            "event=cpu,interval=1130us,cstack=vm,threads,dot,ann,collapsed,file=peer";

    private static final int HOTTEST = 20;
    /** With 40 shares compared, chance alone passes this in one table of a hundred. */
    private static final double SIGMAS = 3.7;

    /** Every stack that Planted.java can have, outermost first. */
    private static final Pattern PLANTED = Pattern.compile(
            "Planted\\$1.run Planted.work"
                    + "( Planted.plain| Planted.inlining( Planted.leaf)?| Planted.huge|( Planted.deep){1,300}"
                    + "|( Planted.deep){300} Planted.plain"
                    + "| Planted\\$\\$Lambda.applyAsLong( Planted.lambda\\$work\\$0( Planted.plain)?)?|( (java|jdk|sun)\\.\\S+)*)");

    private final Bench bench;
    private final Path peers = Path.of(Bench.property("peers"));
    private final Path agent = peers.resolve("linux-x64/libasyncProfiler.so");
    private final Map<Integer, Path> jdks = new TreeMap<>();
    private final Path ownJdk = Path.of(System.getProperty("java.home"));

    JavaSuite(Bench bench) {
        this.bench = bench;
        jdks.put(17, Path.of(Bench.property("jdk17")));
        jdks.put(21, Path.of(Bench.property("jdk21")));
        jdks.put(25, ownJdk);
        sh(ownJdk + "/bin/javac --release 17 -d . -cp '" + peers + "/*' "
                + bench.root().resolve(PROGRAMS) + "/{Planted,Churn}.java "
                + bench.root().resolve("pugmark-bench/src/main/resources/java/Server.java"));
    }

    void knownStacks() {
        Table table = new Table("JDK", "Collector", "Start", "Whole and right", "async-profiler", "Goal");
        jdks.forEach((version, jdk) -> {
            for (String collector : List.of("G1", "Z")) {
                String java = jdk + "/bin/java -XX:+Use" + collector + "GC ";
                for (boolean isLaunched : new boolean[] {true, false}) {
                    if (isLaunched) {
                        sh(profile() + "-- " + java + withAgent() + " Planted 3 300");
                    } else {
                        String load = jdk + "/bin/jcmd $jvm JVMTI.agent_load " + agent + " '\"";
                        sh(started(java + "Planted 60 300") + load + "start," + PEER_OPTIONS + "\"'; " + profile()
                                + "-p $jvm sleep 3; " + load + "stop," + PEER_OPTIONS + "\"'");
                    }
                    double ours = rightPercent(ours());
                    double theirs = rightPercent(theirs());
                    table.row(
                            version.toString(),
                            collector,
                            isLaunched ? "launched" : "attached",
                            percent(ours),
                            percent(theirs),
                            Table.atLeast(ours, Math.max(98, theirs - 1), "%"));
                }
            }
        });
    }

    void realPrograms() {
        Table table = new Table(
                "Program",
                "Samples",
                "Reach their root",
                "async-profiler",
                "Goal",
                "Shares of its hottest 20 beyond noise");
        sh("find " + bench.root() + "/pugmark-core/src/main/java -name '*.java' ! -name module-info.java >sources; "
                + profile() + "-- " + ownJdk + "/bin/javac -J" + withAgent() + " -proc:none -d classes -cp '"
                + Bench.property("libraries") + "/*' @sources");
        compare("javac on pugmark-core", "javac|main", table);
        sh(profile() + "-- " + ownJdk + "/bin/java " + withAgent() + " -cp '.:" + peers + "/*' Server 12");
        compare("Tomcat on loopback", "http-nio.*", table);
    }

    void hardTimes() {
        Table table = new Table("Measure", "Pugmark", "async-profiler", "Goal");
        jdks.forEach((version, jdk) -> {
            sh(profile() + "-- " + jdk + "/bin/java -Xmx32m -XX:ReservedCodeCacheSize=8m Churn 5");
            FoldedStacks all = ours().only(stack -> stack.thread().startsWith("Gen"));
            FoldedStacks named = all.only(stack -> stack.methods().toString().contains("Churn$Gen"));
            long wrong = named.only(stack -> !stack.methods().toString().contains(stack.thread()))
                    .samples();
            table.row(
                    "Wrong names while JDK " + version + " unloads classes",
                    wrong + " of " + all.samples() + " samples; " + named.samples() + " name the class",
                    "",
                    Table.atMost((double) wrong, 0, ""));
        });
        sh(started(ownJdk + "/bin/java Planted 60 300") + profile() + "-p $jvm -- sh -c \"sleep 5; kill -9 $jvm\"");
        double named = ours().only(stack -> stack.thread().equals("planted"))
                .percent(stack -> !stack.isCut() && stack.methods().contains("Planted.work"));
        table.row("Named and whole after SIGKILL", percent(named), "", Table.atLeast(named, 99, "%"));
        slowdown(table);
    }

    /** The program measures its thread's processor time for a round, so that a profiler's start is left out. */
    private void slowdown(Table table) {
        String java = ownJdk + "/bin/java ";
        List<String> starts =
                List.of(java, profile() + "-- " + java, java + withAgent().replace("1130us", "1ms"));
        double[][] nanos = new double[starts.size()][bench.rounds()];
        for (int round = 0; round < bench.rounds(); round++) {
            for (int i = 0; i < starts.size(); i++) {
                nanos[i][round] = LiveSuite.find(sh(starts.get(i) + " Planted 3 300"), "nanos (\\d+)");
            }
        }
        double alone = Race.Time.of(nanos[0]).median();
        table.row(
                "More processor time in the sampled thread, at 1,000 Hz",
                percent(100 * (Race.Time.of(nanos[1]).median() / alone - 1)),
                percent(100 * (Race.Time.of(nanos[2]).median() / alone - 1)),
                "the peer's, within the noise");
    }

    private void compare(String program, String threads, Table table) {
        FoldedStacks ours = ours().only(stack -> stack.thread().matches(threads));
        FoldedStacks theirs = theirs().only(stack -> stack.thread().matches(threads));
        double whole = ours.percent(stack -> !stack.isCut());
        FoldedStacks ourJava = ours.only(stack -> !stack.methods().isEmpty());
        FoldedStacks theirJava = theirs.only(stack -> !stack.methods().isEmpty());
        List<String> hottest = theirJava.counts(false).entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(HOTTEST)
                .map(Map.Entry::getKey)
                .toList();
        List<String> apart = new ArrayList<>();
        for (boolean total : new boolean[] {false, true}) {
            Map<String, Long> ourCounts = ourJava.counts(total);
            Map<String, Long> theirCounts = theirJava.counts(total);
            for (String method : hottest) {
                double one = (double) ourCounts.getOrDefault(method, 0L) / ourJava.samples();
                double other = (double) theirCounts.getOrDefault(method, 0L) / theirJava.samples();
                double noise =
                        Math.sqrt(one * (1 - one) / ourJava.samples() + other * (1 - other) / theirJava.samples());
                if (Math.abs(one - other) > SIGMAS * noise) {
                    apart.add(method + (total ? " total " : " self ") + percent(100 * one) + " to "
                            + percent(100 * other));
                }
            }
        }
        table.row(
                program,
                Long.toString(ours.samples()),
                percent(whole),
                percent(theirs.percent(stack -> !stack.isCut())),
                Table.atLeast(whole, 98, "%"),
                apart.isEmpty() ? "none" : "**missed**: " + String.join(", ", apart));
    }

    private static double rightPercent(FoldedStacks profile) {
        return profile.only(stack -> stack.thread().equals("planted"))
                .percent(stack -> !stack.isCut()
                        && PLANTED.matcher(String.join(" ", stack.methods())).matches());
    }

    private FoldedStacks ours() {
        return FoldedStacks.ofPugmark(sh(Bench.property("launcher") + " export --format folded -i data -o -"));
    }

    private FoldedStacks theirs() {
        try {
            return FoldedStacks.ofAsyncProfiler(Files.readString(bench.scratch().resolve("peer")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String profile() {
        return Bench.property("launcher") + " profile -o data --html page ";
    }

    private String withAgent() {
        return "-agentpath:" + agent + "=start," + PEER_OPTIONS;
    }

    private static String started(String java) {
        return "rm -f out; " + java
                + " >out & jvm=$!; trap 'kill $jvm || true' EXIT; until grep -qs started out; do sleep 0.1; done; ";
    }

    private String sh(String script) {
        return bench.output(List.of("bash", "-ec", script));
    }

    private static String percent(double value) {
        return String.format(Locale.ROOT, "%.1f%%", value);
    }
}
