package dev.pugmark.trace.samples;

import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Step;

/** Makes samples from a flow. */
public interface SampleSource {
    static SampleSource of(Flow flow, Itrace itrace) {
        return itrace.has(Itrace.Choice.EXACT) ? new ExactCounts(flow, itrace) : new Synthesizer(flow, itrace);
    }

    /** Adds the next samples. False if no more will come. */
    boolean fill(SampleBuffer buffer);

    /** Takes in a step that its flow leaves out. */
    default void skip(Step step) {}
}
