package dev.pugmark.export.text.flow;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.trace.calls.CallAnatomy;
import dev.pugmark.trace.calls.CallStack;
import dev.pugmark.trace.calls.CallStacks;
import dev.pugmark.trace.calls.Durations;
import dev.pugmark.trace.calls.WantedFunction;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.io.OutputStream;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The calls of a function that the user asked for: all, the Nth, the slowest few, or those that last long enough. */
final class ChosenCalls {
    final String name;
    /** 0 for any. */
    private final long number;

    private final CallAnatomy.Collector anatomies = new CallAnatomy.Collector();
    /** Null unless calls are chosen by their durations. */
    private @Nullable LongOpenHashSet ranked;

    private List<Long> compared = List.of();
    private @Nullable DurationListing listing;
    private long typical;
    private WantedFunction wanted;

    /** {@code choice} is NAME, or NAME:N for only the Nth call. */
    ChosenCalls(String choice) {
        Matcher parts = Pattern.compile("(.*[^:]):(\\d+)").matcher(choice);
        boolean hasNumber = parts.matches();
        Failures.refuseIf(
                hasNumber && !parts.group(2).matches("[1-9]\\d{0,17}"),
                "--function takes a name, or NAME:N for its Nth call, counted from 1, as in malloc:2; not " + choice);
        name = hasNumber ? parts.group(1) : choice;
        number = hasNumber ? Long.parseLong(parts.group(2)) : 0;
        wanted = new WantedFunction(name, this::has);
    }

    /** Narrows the choice to the slowest calls, unless {@code most} is 0, and to those of at least some nanoseconds. */
    void rank(Durations durations, int most, long shortest) {
        LongArrayList numbers = new LongArrayList();
        for (int rank = 0; rank < durations.count() && (most == 0 || numbers.size() < most); rank++) {
            if (durations.cost(rank).time() >= shortest && has(durations.number(rank))) {
                numbers.add(durations.number(rank));
            }
        }
        // What was seen of a call can be long enough, although its rank is not known.
        durations.incomplete().forEach((other, seen) -> {
            if (most == 0 && seen.time() >= shortest && has(other)) {
                numbers.add((long) other);
            }
        });
        compared = most == 0 && number == 0 ? List.copyOf(numbers.subList(0, Math.min(1, numbers.size()))) : numbers;
        ranked = new LongOpenHashSet(numbers);
    }

    /** After {@link #rank}: the chosen calls will be compared with the median one. */
    void compare(Durations durations, boolean hasTimes) {
        listing = new DurationListing(name, durations, hasTimes);
        typical = listing.typical();
        wanted = new WantedFunction(name, other -> other == typical || has(other));
    }

    /** For the one pass that shows the calls. */
    WantedFunction wanted() {
        return wanted;
    }

    CallStack.Observer observer() {
        return listing == null ? CallStacks.UNOBSERVED : anatomies;
    }

    boolean has(long other) {
        return ranked != null ? ranked.contains(other) : number == 0 || other == number;
    }

    void printDurations(OutputStream out) {
        if (listing != null && wanted.count() >= Math.max(1, number)) {
            listing.print(compared, wanted.inner(), anatomies, out);
        }
    }

    /** After that pass: fails if the trace has no such function or call at all. */
    void requireFound(boolean choosesTasks) {
        Failures.refuseIf(
                wanted.count() == 0 && wanted.isThunk(),
                name + " is a thunk, so its calls count as those of its target; --format thunks shows what it cost");
        Failures.refuseIf(
                wanted.count() == 0,
                "no function named " + name + " ran" + (choosesTasks ? " in the chosen threads" : "")
                        + "; --format calls shows those that did");
        Failures.refuseIf(
                number > wanted.count(),
                name + " was called only " + Numbers.count(wanted.count(), "time")
                        + (wanted.inner() == 0
                                ? ""
                                : ", not counting " + Numbers.count(wanted.inner(), "call") + " inside its own"));
    }

    /** After that pass has shown nothing. {@code limits} are the other flags that narrow the flow, each after a space. */
    Finding whyNone(String limits, long shortest) {
        String within = limits.isEmpty() ? "" : " within" + limits;
        String which = number == 0 ? name : name + ":" + number;
        String why = shortest > 0
                ? "was not seen to take " + shortest + " ns or more"
                : ranked == null
                        ? (limits.isEmpty() ? "has no instruction in the trace" : "not")
                        : "has no complete call";
        return FindingKind.TRACE_EMPTY.about("--function", which + " ran, but " + why + within);
    }
}
