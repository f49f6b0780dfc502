package dev.pugmark.linux.record;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.process.Inheritance;

/** Sets a recording up so that the code which its command compiles at run time is named as exactly as it can be. */
public final class JitOptions {
    /** Every JVM reads it, also one that a script or a build tool starts, and no other program does. */
    private static final String VARIABLE = "JAVA_TOOL_OPTIONS";

    /** The compilers then say which inlined method each instruction is from. The code stays the same. */
    private static final String JVM_OPTIONS = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";

    private JitOptions() {}

    /** For a view that wants no stacks: a JVM's methods are named only by unwinding, so it is done if one may run. */
    public static void unwindIfNeeded(RecordOptions options) {
        boolean anyJvm = options.scope.isCpuWide()
                && KernelFiles.numberedEntries("/proc").stream()
                        .anyMatch(pid -> KernelFiles.text("/proc/" + pid + "/comm")
                                .strip()
                                .equals("java"));
        if (anyJvm || StackCopySize.startsWithRuntime(options)) {
            options.callGraph = CallGraph.parse("auto");
        }
    }

    public static void addTo(RecordOptions options) {
        if (options.scope.isCommand()) {
            String own = options.environment.getOrDefault(VARIABLE, Inheritance.variable(VARIABLE));
            // The later of two options wins, so the user's own come last.
            options.environment.put(VARIABLE, own.isBlank() ? JVM_OPTIONS : JVM_OPTIONS + " " + own);
        }
        if (options.clock == null) {
            options.clock = Clock.MONOTONIC; // that of jitdumps
        }
    }
}
