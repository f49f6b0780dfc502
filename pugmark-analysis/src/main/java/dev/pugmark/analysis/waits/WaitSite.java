package dev.pugmark.analysis.waits;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.RuntimeFrames;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The waits of one thread at one stack.
 *
 * @param stack the user's frames, outermost first
 * @param waitsOn as the recorder saw it
 * @param lastEnd when the last of them ended
 * @param lastLongEnd when the last that is a noticeable part of the run ended; 0 if none is
 */
record WaitSite(
        Context thread,
        List<FunctionLabel> stack,
        String waitsOn,
        WaitKind kind,
        long nanos,
        long count,
        long lastEnd,
        long lastLongEnd) {
    private static final int CALLERS = 5;

    /** A word or two, without the numbers that tell one pipe or lock from another. */
    String on() {
        return switch (kind) {
            case JOIN -> "thread";
            case LOCK, TIMER, CONDITION -> kind.name().toLowerCase(Locale.ROOT);
            case IDLE, OTHER -> waitsOn.isEmpty() ? "?" : waitsOn.replaceFirst("^(futex|pipe|socket) .*", "$1");
        };
    }

    /** Whether it is for a thread or process that is recorded too, and has its own reasons. */
    boolean isForOwnChild() {
        return kind == WaitKind.JOIN || waitsOn.equals("child");
    }

    boolean has(String function) {
        return stack.stream().anyMatch(frame -> frame.name().startsWith(function));
    }

    /** Innermost first: the system's function that the program called, and the program's own. */
    List<String> callers() {
        int own = stack.size() - 1;
        while (own >= 0 && RuntimeFrames.has(stack.get(own))) {
            own--;
        }
        // With none of its own, as in a runtime's thread, the whole stack is all there is.
        boolean hasOwn = own >= 0;
        int first = hasOwn ? Math.min(own + 1, stack.size() - 1) : stack.size() - 1;
        List<String> names = new ArrayList<>();
        for (int at = first; at >= 0 && names.size() < CALLERS; at--) {
            FunctionLabel frame = stack.get(at);
            if (at == first || !hasOwn || !RuntimeFrames.has(frame)) {
                names.add(RuntimeFrames.plainName(frame));
            }
        }
        return names;
    }
}
