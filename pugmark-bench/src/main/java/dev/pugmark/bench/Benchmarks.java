package dev.pugmark.bench;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Prints the tables of docs/performance.md. {@code scripts/bench} makes the inputs and starts this. */
public final class Benchmarks {
    private Benchmarks() {}

    /** The arguments name suites; none means all. {@link Bench} reads the rest from system properties. */
    public static void main(String[] args) {
        Map<String, Consumer<Bench>> suites = new LinkedHashMap<>();
        suites.put("commands", bench -> new CommandSuite(bench).run());
        suites.put("traces", bench -> new TraceSuite(bench).run());
        suites.put("branches", BranchSuite::run);
        suites.put("live", bench -> new LiveSuite(bench).run());
        suites.put("recorder", bench -> new RecorderSuite(bench).run());
        suites.put("waits", bench -> new WaitSuite(bench).run());
        suites.put("timer", bench -> new TimerSuite(bench).run());
        suites.put("gate", bench -> new GateSuite(bench).run());
        suites.put("java", bench -> new JavaSuite(bench).knownStacks());
        suites.put("java-programs", bench -> new JavaSuite(bench).realPrograms());
        suites.put("java-stress", bench -> new JavaSuite(bench).hardTimes());
        suites.put("languages", bench -> new LanguageSuite(bench).run());
        suites.put("runtime-options", bench -> new RuntimeOptionSuite(bench).run());
        suites.put("viewer", ViewerSuite::run);
        suites.put("scale", bench -> new ScaleSuite(bench).run());
        List<String> chosen = args.length == 0 ? List.copyOf(suites.keySet()) : List.of(args);
        if (!suites.keySet().containsAll(chosen)) {
            System.err.println("bench: the suites are " + String.join(", ", suites.keySet()));
            System.exit(2);
        }
        Bench bench = Bench.fromProperties();
        chosen.forEach(name -> Objects.requireNonNull(suites.get(name)).accept(bench));
    }
}
