package dev.pugmark.linux.record;

import dev.pugmark.binary.jit.PythonTrampolines;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What makes one runtime describe its code. It is set in the environment, so that it also reaches a runtime that a
 * script or a build tool starts, and no other program reads it.
 *
 * @param commands the programs that are known to run on it
 * @param files null if the switch makes the runtime write none
 * @param risk how it can make a program fail; empty if it cannot
 */
record RuntimeSwitch(
        Pattern commands, Setting setting, @Nullable Products files, String risk) {
    interface Setting {
        /** The variables to set, given the user's; none to leave the runtime alone. */
        Map<String, String> of(UnaryOperator<String> variables, List<String> command);
    }

    /**
     * How to tell the files that the switch causes.
     *
     * @param mapping matches a path that only this runtime maps
     * @param mapText what only this runtime's map contains
     * @param request the words with which a user asks for the same files
     */
    record Products(Pattern mapping, String mapText, Pattern request) {}

    /** The compilers then say which inlined method each instruction is from. The code stays the same. */
    private static final String JVM_OPTIONS = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";

    static final RuntimeSwitch JVM = new RuntimeSwitch(
            Pattern.compile("java|javac|mvnw?|gradlew?|sbt"),
            // The later of two options wins, so the user's own come last.
            (variables, _) ->
                    Map.of("JAVA_TOOL_OPTIONS", (JVM_OPTIONS + " " + variables.apply("JAVA_TOOL_OPTIONS")).strip()),
            null,
            "");

    /** The map, as the jitdump is buffered, and so lacks the last functions of a process that is killed. */
    static final RuntimeSwitch PYTHON = new RuntimeSwitch(
            Pattern.compile("python[\\d.]*t?|pytest|.*\\.py"),
            // The switch would turn off the compiler that PYTHON_JIT asks for.
            (variables, _) -> isAnySet(variables, "PYTHONPERFSUPPORT", "PYTHON_PERF_JIT_SUPPORT")
                            || variables.apply("PYTHON_JIT").equals("1")
                    ? Map.of()
                    : Map.of("PYTHONPERFSUPPORT", "1"),
            new Products(
                    Pattern.compile("/(lib)?python3[^/]*$"),
                    " " + PythonTrampolines.NAME_PREFIX,
                    Pattern.compile("-\\w*X\\s?perf")),
            "Python cannot recurse as deeply with PYTHONPERFSUPPORT");

    /** The map, as a jitdump would lie in the program's own folder. */
    static final RuntimeSwitch NODE = new RuntimeSwitch(
            Pattern.compile("node(js)?|np[mx]|pnpm|yarn|.*\\.[cm]?js"),
            (variables, command) -> {
                String options = NodeOptions.forCommand(command, variables.apply("PATH"));
                return options.isEmpty()
                        ? Map.of()
                        : Map.of("NODE_OPTIONS", (variables.apply("NODE_OPTIONS") + " " + options).strip());
            },
            new Products(
                    Pattern.compile("/(node|nodejs|libnode\\.so[\\d.]*)$"),
                    " Builtin:",
                    Pattern.compile("(?<!\")--perf[-_]basic[-_]prof")),
            "an old Node.js may reject what is added to NODE_OPTIONS");

    /**
     * The jitdump, as only that has the precompiled methods. .NET 10 stops writing it at the first block of stubs,
     * unless it is told to list them one by one.
     */
    static final RuntimeSwitch DOTNET = new RuntimeSwitch(
            Pattern.compile("dotnet|pwsh"),
            (variables, _) -> isAnySet(variables, "DOTNET_PerfMapEnabled", "COMPlus_PerfMapEnabled")
                    ? Map.of()
                    : Map.of("DOTNET_PerfMapEnabled", "2", "DOTNET_PerfMapStubGranularity", "2"),
            new Products(
                    Pattern.compile("/libcoreclr\\.so$|^/memfd:doublemapper"),
                    "[System.Private.CoreLib]",
                    Pattern.compile("_PerfMapEnabled=[13]")),
            "");

    static final List<RuntimeSwitch> ALL = List.of(JVM, PYTHON, NODE, DOTNET);

    boolean runs(String program) {
        return commands.matcher(program.substring(program.lastIndexOf('/') + 1)).matches();
    }

    private static boolean isAnySet(UnaryOperator<String> variables, String first, String second) {
        return !variables.apply(first).isEmpty() || !variables.apply(second).isEmpty();
    }

    /** Each is a constant. A record's own is linked at its first use, which would hold up the rings until they overflow. */
    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(this);
    }
}
