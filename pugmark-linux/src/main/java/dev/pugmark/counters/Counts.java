package dev.pugmark.counters;

import dev.pugmark.linux.count.Tally;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** A reading of all the events of a {@link Counters}. It changes only when it is given to {@link Counters#readInto}. */
public final class Counts implements Iterable<Count> {
    final List<Tally> tallies;
    final long[] values;

    Counts(List<Tally> tallies, long[] values) {
        this.tallies = tallies;
        this.values = values;
    }

    /** {@return the number of events} */
    public int size() {
        return tallies.size();
    }

    /**
     * {@return the count of the event at {@code index}, in the order in which they were opened}
     *
     * @param index from 0 to below {@link #size}
     */
    public Count get(int index) {
        Tally tally = tallies.get(index);
        return new Count(tally.name(), tally.value(values), tally.enabled(values), tally.running(values));
    }

    /**
     * {@return the count of an event, by the name that it was opened with}
     *
     * @param event the name
     * @throws IllegalArgumentException if it is not one of these events
     */
    public Count get(String event) {
        return get(indexOf(event));
    }

    /**
     * {@return what was counted between an earlier reading of the same counters and this one}
     *
     * @param earlier the reading to subtract
     */
    public Counts since(Counts earlier) {
        earlier.requireOf(tallies);
        long[] difference = values.clone();
        for (int i = 0; i < difference.length; i++) {
            difference[i] -= earlier.values[i];
        }
        return new Counts(tallies, difference);
    }

    /**
     * {@return the ratio of two events, such as instructions to cycles} It is empty unless they counted during the same
     * moments: as a {@code {group}}, or both all the time.
     *
     * @param numerator the name of one event
     * @param denominator the name of the other
     */
    public OptionalDouble ratio(String numerator, String denominator) {
        Tally above = tallies.get(indexOf(numerator));
        Tally below = tallies.get(indexOf(denominator));
        return above.ranWith(below, values) && below.value(values) != 0
                ? OptionalDouble.of((double) above.value(values) / below.value(values))
                : OptionalDouble.empty();
    }

    /** {@return the counts, in the order in which their events were opened} */
    @Override
    public Iterator<Count> iterator() {
        return IntStream.range(0, size()).mapToObj(this::get).iterator();
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ");
        forEach(count -> text.add(count.toString()));
        return text.toString();
    }

    @SuppressWarnings("ReferenceEquality")
    void requireOf(List<Tally> owner) {
        if (tallies != owner) {
            throw new IllegalArgumentException("the reading is of other counters");
        }
    }

    private int indexOf(String event) {
        for (int i = 0; i < tallies.size(); i++) {
            if (tallies.get(i).name().equals(event)) {
                return i;
            }
        }
        throw new IllegalArgumentException(
                event + " is not among " + tallies.stream().map(Tally::name).toList());
    }
}
