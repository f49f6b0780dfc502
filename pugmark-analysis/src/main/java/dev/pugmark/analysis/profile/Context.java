package dev.pugmark.analysis.profile;

import dev.pugmark.recording.perfdata.Event;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a sample has besides its stack. The parts that a {@link Breakdown} did not ask for are the same in all.
 *
 * @param time the start of its stretch of time
 * @param values further keys of a report, as they are printed
 */
public record Context(Event event, String comm, int pid, int tid, int cpu, long time, List<String> values) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Context context && context.is(event, comm, pid, tid, cpu, time, values);
    }

    @Override
    public int hashCode() {
        return Objects.hash(event.index(), comm, tid, cpu, time, values);
    }

    Context with(Event other) {
        return new Context(other, comm, pid, tid, cpu, time, values);
    }

    boolean is(Event event, String comm, int pid, int tid, int cpu, long time, List<String> values) {
        return this.event == event
                && this.pid == pid
                && this.tid == tid
                && this.cpu == cpu
                && this.time == time
                && this.comm.equals(comm)
                && (values.isEmpty() ? this.values.isEmpty() : this.values.equals(values));
    }
}
