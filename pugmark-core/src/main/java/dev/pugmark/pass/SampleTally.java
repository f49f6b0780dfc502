package dev.pugmark.pass;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.StackEnd;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How many samples there were, and what could not be known about them. Each thread counts alone; they are then added. */
public final class SampleTally {
    /** A reason for which stacks were cut, and the image of their last frame. */
    public record Cut(StackEnd reason, Image image) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Cut cut && reason == cut.reason && image == cut.image;
        }

        @Override
        public int hashCode() {
            return image.hashCode() + reason.code();
        }
    }

    private static final class Tally {
        long samples;
        long leaves;
        long lastSample = -1;
    }

    private final Map<Image, Tally> unnamed = new HashMap<>();
    private final Map<Cut, Long> cuts = new HashMap<>();
    private long[] samples = new long[0];
    private long[] periods = new long[0];
    private final Map<Event, Long> withoutPhysicalAddress = new HashMap<>();
    private long passed;
    private long examined;
    private long complete;
    private long unnamedLeaves;
    private long withFailedDebugInfo;
    private long unconfirmed;
    private long inBarePython;

    /** The event's samples within the chosen times and CPUs, whatever the other filters say. */
    public long samples(Event event) {
        return event.index() < samples.length ? samples[event.index()] : 0;
    }

    public long period(Event event) {
        return event.index() < periods.length ? periods[event.index()] : 0;
    }

    /** The samples that passed the filters. */
    public long passed() {
        return passed;
    }

    /** For each event that was to record physical addresses, the samples that have none. */
    Map<Event, Long> withoutPhysicalAddress() {
        return Collections.unmodifiableMap(withoutPhysicalAddress);
    }

    void countWithoutPhysicalAddress(Event event) {
        withoutPhysicalAddress.merge(event, 1L, Long::sum);
    }

    void countPassed() {
        passed++;
    }

    /** The samples whose location or stack was looked at. */
    public long examined() {
        return examined;
    }

    /** The stacks that are known to reach their root. */
    public long complete() {
        return complete;
    }

    public Map<Cut, Long> cuts() {
        return Collections.unmodifiableMap(cuts);
    }

    /** The samples whose innermost frame has no name. */
    public long unnamedLeaves() {
        return unnamedLeaves;
    }

    long unconfirmed() {
        return unconfirmed;
    }

    /** The samples in Python's interpreter that do not show which function it ran. */
    long inBarePython() {
        return inBarePython;
    }

    long withFailedDebugInfo() {
        return withFailedDebugInfo;
    }

    /** For each image, the samples that have a frame without a name in it. */
    public Map<Image, Long> unnamed() {
        Map<Image, Long> counts = new HashMap<>();
        unnamed.forEach((image, tally) -> counts.put(image, tally.samples));
        return counts;
    }

    /** Of those, the samples whose innermost frame it is. */
    long unnamedLeavesIn(Image image) {
        return tallyOf(image).leaves;
    }

    void countSamples(int event, long count, long period) {
        if (event >= samples.length) {
            samples = Arrays.copyOf(samples, event + 1);
            periods = Arrays.copyOf(periods, event + 1);
        }
        samples[event] += count;
        periods[event] += period;
    }

    /** {@code times} is how many samples this one stands for. */
    void count(Location location, long times) {
        examined += times;
        if (location.symbol() == null) {
            countUnnamedLeaf(location.image(), times);
            countUnnamed(location.image(), times);
        }
    }

    void count(Stack stack, long times) {
        examined += times;
        if (stack.location(0).symbol() == null) {
            countUnnamedLeaf(stack.location(0).image(), times);
        }
        boolean failed = false;
        boolean confirmed = true;
        boolean interprets = false;
        boolean hasGenerated = false;
        for (int i = 0; i < stack.size(); i++) {
            Location location = stack.location(i);
            confirmed &= location.isConfirmed();
            failed |= location.inliningFailed();
            hasGenerated |= location.image().kind() == Image.Kind.GENERATED;
            Symbol function = location.symbol();
            if (function == null) {
                countUnnamed(location.image(), times);
            } else if (location.image().isPython() && !interprets) {
                interprets = i + 1 < stack.size() && function.rawName().contains("PyEval_EvalFrame");
            }
        }
        inBarePython += interprets && !hasGenerated && stack.end() != null ? times : 0;
        unconfirmed += confirmed ? 0 : times;
        withFailedDebugInfo += failed ? times : 0;
        StackEnd end = stack.end();
        if (end == StackEnd.ROOT) {
            complete += times;
        } else if (end != null) {
            cuts.merge(new Cut(end, stack.location(stack.size() - 1).image()), times, Long::sum);
        }
    }

    /** Moves the counts of each part to its whole, which has the index of one of them. */
    void join(ShownEvents shown) {
        SampleTally wholes = new SampleTally();
        shown.parts().forEach((event, part) -> {
            wholes.countSamples(part.whole().index(), samples(event), ShownEvents.scaled(period(event), part.factor()));
            countSamples(event.index(), -samples(event), -period(event));
        });
        add(wholes);
    }

    void add(SampleTally other) {
        for (int event = 0; event < other.samples.length; event++) {
            countSamples(event, other.samples[event], other.periods[event]);
        }
        other.withoutPhysicalAddress.forEach((event, count) -> withoutPhysicalAddress.merge(event, count, Long::sum));
        passed += other.passed;
        unconfirmed += other.unconfirmed;
        inBarePython += other.inBarePython;
        examined += other.examined;
        complete += other.complete;
        unnamedLeaves += other.unnamedLeaves;
        withFailedDebugInfo += other.withFailedDebugInfo;
        other.unnamed.forEach((image, tally) -> {
            tallyOf(image).samples += tally.samples;
            tallyOf(image).leaves += tally.leaves;
        });
        other.cuts.forEach((cut, count) -> cuts.merge(cut, count, Long::sum));
    }

    private void countUnnamedLeaf(Image image, long times) {
        unnamedLeaves += times;
        tallyOf(image).leaves += times;
    }

    private void countUnnamed(Image image, long times) {
        Tally tally = tallyOf(image);
        if (tally.lastSample != examined) {
            tally.lastSample = examined;
            tally.samples += times;
        }
    }

    private Tally tallyOf(Image image) {
        return unnamed.computeIfAbsent(image, _ -> new Tally());
    }
}
