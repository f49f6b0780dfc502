package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What the variables that {@code profile} sets cost a program, in processor time and with no sampling. */
final class RuntimeOptionSuite {
    private static final int ROUNDS = 7;

    private final Bench bench;
    private final Path oracles = Path.of(Bench.property("oracles"));
    private final Table table = new Table("Runtime", "Program", "Without", "With", "More");

    RuntimeOptionSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        for (String version : List.of("3.12", "3.14")) {
            String python = oracles + "/python-" + version + "/bin/python -c ";
            String name = "Python " + version;
            String variable = "PYTHONPERFSUPPORT=1";
            compare(name, "start and import", variable, python + "'import asyncio, json'");
            compare(
                    name,
                    "only calls",
                    variable,
                    python + "'f = lambda n: n if n < 2 else f(n - 1) + f(n - 2); f(32)'");
            compare(
                    name,
                    "compare texts",
                    variable,
                    python + "'import difflib as d; t = open(d.__file__).read(); "
                            + "d.SequenceMatcher(None, t[:8000], t[3000:11000], False).ratio()'");
        }
        String node = oracles + "/nodejs/bin/node ";
        String options = "NODE_OPTIONS='--perf-basic-prof --interpreted-frames-native-stack'";
        compare("Node.js", "start", options, node + "-e 0");
        compare("Node.js", "only calls", options, node + "-e 'const f = n => n < 2 ? n : f(n - 1) + f(n - 2); f(38)'");
        compare(
                "Node.js",
                "`npm config list`",
                options,
                node + oracles + "/nodejs/bin/npm config list --no-update-notifier");
        String dotnet = oracles + "/dotnet/lib/dotnet";
        sh("echo 'System.Console.WriteLine(1);' >one.cs");
        compare(
                ".NET",
                "the C# compiler",
                "DOTNET_PerfMapEnabled=2 DOTNET_PerfMapStubGranularity=2",
                "env DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 " + dotnet + "/dotnet " + dotnet
                        + "/sdk/*/Roslyn/bincore/csc.dll one.cs $(printf -- ' -r:%s' " + dotnet
                        + "/shared/Microsoft.NETCore.App/*/System.{Private.CoreLib,Runtime,Console}.dll)");
    }

    private void compare(String runtime, String program, String variables, String command) {
        double[] without = new double[ROUNDS];
        double[] with = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            without[round] = seconds("", command);
            with[round] = seconds(variables, command);
        }
        Race.Time before = Race.Time.of(without);
        Race.Time after = Race.Time.of(with);
        table.row(
                runtime,
                program,
                before.toString(),
                after.toString(),
                Math.round(100 * (after.median() / before.median() - 1)) + "%");
    }

    private double seconds(String variables, String command) {
        String times = sh("TIMEFORMAT='%U %S'; { time { (echo $BASHPID >pid; " + variables + " exec " + command
                + " >/dev/null 2>&1); }; } 2>&1; rm -f /tmp/perf-$(cat pid).map /tmp/jit-$(cat pid).dump");
        return Stream.of(times.strip().split(" "))
                .mapToDouble(Double::parseDouble)
                .sum();
    }

    private String sh(String script) {
        return bench.output(List.of("bash", "-ec", script));
    }
}
