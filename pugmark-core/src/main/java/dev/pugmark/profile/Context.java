package dev.pugmark.profile;

import dev.pugmark.perfdata.Event;
import java.util.List;

/**
 * What a sample has besides its stack. The parts that a {@link Detail} did not ask for are the same in all.
 *
 * @param time the start of its stretch of time
 * @param values further keys of a report, as they are printed
 */
public record Context(Event event, String comm, int pid, int tid, int cpu, long time, List<String> values) {}
