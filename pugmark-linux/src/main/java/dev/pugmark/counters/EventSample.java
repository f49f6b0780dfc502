package dev.pugmark.counters;

import java.util.List;
import java.util.OptionalLong;

/**
 * One sample from a {@link Sampler}.
 *
 * @param timeNanos when it was taken, on {@link System#nanoTime}'s clock
 * @param period the number of events that it stands for
 * @param instructionAddress where the thread was
 * @param dataAddress the virtual address accessed; empty unless asked for and known
 * @param physicalAddress the physical address accessed; empty unless asked for and a page was mapped there
 * @param callchain addresses from the sampled instruction outwards, by frame pointer; empty unless asked for
 */
public record EventSample(
        int processId,
        int threadId,
        int cpu,
        long timeNanos,
        long period,
        long instructionAddress,
        OptionalLong dataAddress,
        OptionalLong physicalAddress,
        List<Long> callchain) {}
