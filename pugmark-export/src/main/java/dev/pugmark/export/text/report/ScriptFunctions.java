package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.machine.image.Image;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The functions of a script by the time in them and in the native code that they call. An interpreter's own functions
 * fill a table of the innermost frames, and say nothing of the script.
 */
final class ScriptFunctions {
    /** The table is worth showing from this part of the samples on, in native code under a script's function. */
    private static final int LEAST_SHARE = 4;
    /** V8 names a function anew for each of its compilers. */
    private static final Pattern TIER = Pattern.compile("^(JS|LazyCompile|Function|InterpretedFunction):[~^+*]?'?");

    /** Periods: {@code self} is where it was the innermost of the script's functions. */
    static final class Function {
        final String name;
        long self;
        long total;
        private int lastEntry = -1;

        Function(String name) {
            this.name = name;
        }
    }

    private ScriptFunctions() {}

    /** The hottest first; none unless much of the time is in native code that a script has called. */
    static List<Function> of(Profile profile, Event event) {
        if (!profile.hasGeneratedCode()) {
            return List.of();
        }
        NamedProfile<String> named = profile.named(ScriptFunctions::nameOf);
        List<Function> functions = named.names().stream().map(Function::new).toList();
        CallTree tree = named.tree();
        long all = 0;
        long inNativeCode = 0;
        for (int entry = 0; entry < named.counts().size(); entry++) {
            long period =
                    named.contextOf(entry).event() == event ? named.counts().period(entry) : 0;
            int leaf = named.counts().node(entry);
            boolean isInnermost = true;
            all += period;
            for (int node = leaf; node != CallTree.ROOT && period > 0; node = tree.parent(node)) {
                Function function = functions.get(tree.label(node));
                if (!function.name.isEmpty() && function.lastEntry != entry) {
                    function.lastEntry = entry;
                    function.total += period;
                    function.self += isInnermost ? period : 0;
                    inNativeCode += isInnermost && node != leaf ? period : 0;
                    isInnermost = false;
                }
            }
        }
        return inNativeCode * LEAST_SHARE <= all
                ? List.of()
                : functions.stream()
                        .filter(function -> function.self > 0)
                        .sorted(Comparator.comparingLong((Function function) -> function.self)
                                .reversed())
                        .toList();
    }

    /** Empty unless a map or a jitdump names it. */
    private static String nameOf(Frame frame) {
        String name =
                frame instanceof Frame.Native code && code.location().image().kind() == Image.Kind.GENERATED
                        ? code.function()
                        : null;
        return name == null || name.startsWith("Builtin:") || name.startsWith("BytecodeHandler:")
                ? ""
                : TIER.matcher(name).replaceFirst("JS:");
    }
}
