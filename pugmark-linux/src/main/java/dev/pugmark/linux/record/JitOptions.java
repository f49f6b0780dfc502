package dev.pugmark.linux.record;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.process.Inheritance;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Sets a recording up so that the code which its command compiles at run time is named as exactly as it can be. */
public final class JitOptions {
    private JitOptions() {}

    /** For a view that wants no stacks: a JVM's methods are named only by unwinding, so it is done if one may run. */
    public static void unwindIfNeeded(RecordOptions options) {
        boolean anyJvm = options.scope.isCpuWide()
                && KernelFiles.numberedEntries("/proc").stream()
                        .anyMatch(pid -> KernelFiles.text("/proc/" + pid + "/comm")
                                .strip()
                                .equals("java"));
        if (anyJvm || StackCopySize.startsWithRuntime(options, List.of(RuntimeSwitch.JVM))) {
            options.callGraph = CallGraph.parse("auto");
        }
    }

    /** With {@code setsVariables}, the runtimes that the command starts are told to describe their code. */
    public static void addTo(RecordOptions options, boolean setsVariables) {
        UnaryOperator<String> variables = name -> options.environment.getOrDefault(name, Inheritance.variable(name));
        for (RuntimeSwitch runtime : RuntimeSwitch.ALL) {
            Map<String, String> changes = setsVariables && options.scope.isCommand()
                    ? runtime.setting().of(variables, options.command)
                    : Map.of();
            if (!changes.isEmpty()) {
                options.environment.putAll(new TreeMap<>(changes));
                options.runtimeSwitches.add(runtime);
            }
        }
        if (options.clock == null) {
            options.clock = Clock.MONOTONIC; // that of jitdumps
        }
    }

    /** After a recording, the ways in which those variables may have made its command fail. */
    public static List<String> risksTaken(RecordOptions options) {
        return List.copyOf(options.risksTaken);
    }
}
