package dev.pugmark.linux.record;

import dev.pugmark.linux.process.Inheritance;

/** Sets a recording up so that the code which its command compiles at run time gets names and callers. */
public final class JitOptions {
    /** Every JVM reads it, also one that a script or a build tool starts, and no other program does. */
    private static final String VARIABLE = "JAVA_TOOL_OPTIONS";

    private static final String JVM_OPTIONS = String.join(
            " ",
            // A JVM before 17 would refuse to start for the last of these.
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:+PreserveFramePointer",
            // The map is written once, so an address must never be used for a second method.
            "-XX:-MethodFlushing",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+DumpPerfMapAtExit");

    private JitOptions() {}

    public static void addTo(RecordOptions options) {
        String own = options.environment.getOrDefault(VARIABLE, Inheritance.variable(VARIABLE));
        // The later of two options wins, so the user's own come last.
        options.environment.put(VARIABLE, own.isBlank() ? JVM_OPTIONS : JVM_OPTIONS + " " + own);
        if (options.clock == null) {
            options.clock = Clock.MONOTONIC; // that of jitdumps
        }
    }
}
