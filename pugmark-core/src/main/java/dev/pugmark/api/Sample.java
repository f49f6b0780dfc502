package dev.pugmark.api;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.TracepointData;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.stack.frame.Frame.Code;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.StackEnd;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** One sample. It is immutable, and stays valid after its recording is closed. */
public final class Sample {
    private final String event;
    private final long time;
    private final int pid;
    private final int tid;
    private final String comm;
    private final int cpu;
    private final long period;
    private final long ip;
    private final List<Frame> frames;
    private final Map<String, Object> tracepointFields;
    private final @Nullable String whyIncomplete;

    Sample(ResolvedSample sample) {
        SampleReader fields = sample.fields();
        event = sample.event().name();
        time = fields.time;
        pid = fields.pid;
        tid = fields.tid;
        comm = sample.task().comm();
        cpu = fields.cpu;
        period = fields.period;
        ip = fields.ip;
        Map<String, Object> values = TracepointData.fieldsOf(sample);
        tracepointFields = values == null ? Map.of() : Collections.unmodifiableMap(values);
        Stack stack = sample.stack();
        List<Frame> found = new ArrayList<>();
        for (int i = 0; i < stack.size(); i++) {
            for (Code frame : dev.pugmark.stack.frame.Frame.at(stack.location(i), true)) {
                found.add(new Frame(stack.address(i), frame));
            }
        }
        frames = List.copyOf(found);
        StackEnd end = stack.end();
        whyIncomplete = end == null || end == StackEnd.ROOT ? null : end.label();
    }

    /** {@return the name of its event, as perf prints it} */
    public String event() {
        return event;
    }

    /** {@return nanoseconds on the recording's clock; 0 if times were not recorded} */
    public long time() {
        return time;
    }

    /** {@return the process; -1 if it was not recorded} */
    public int pid() {
        return pid;
    }

    /** {@return the thread; -1 if it was not recorded} */
    public int tid() {
        return tid;
    }

    /** {@return the thread's name at that moment} */
    public String comm() {
        return comm;
    }

    /** {@return the CPU, if it was recorded} */
    public OptionalInt cpu() {
        return cpu < 0 ? OptionalInt.empty() : OptionalInt.of(cpu);
    }

    /** {@return how many events it stands for} */
    public long period() {
        return period;
    }

    /** {@return the sampled instruction pointer} */
    public long ip() {
        return ip;
    }

    /** {@return its stack, innermost frame first, with inlined functions} It is never empty. */
    public List<Frame> frames() {
        return frames;
    }

    /**
     * {@return a tracepoint's fields in their order; empty for any other event} A value is a {@code Long}, a
     * {@code BigInteger} if it is too large for that, a {@code String} for text or a pointer, or a {@code List} for an
     * array. A kernel address is also named, as {@code FIELD_symbol}, and a system call has {@code syscall} and, if it
     * failed, {@code error}.
     */
    public Map<String, Object> fields() {
        return tracepointFields;
    }

    /** {@return why the stack lacks its outer frames, in words for people; empty if it is not known to lack any} */
    public Optional<String> whyIncomplete() {
        return Optional.ofNullable(whyIncomplete);
    }

    @Override
    public String toString() {
        return comm + " " + tid + " " + Numbers.seconds(time, true) + " " + event + " " + frames;
    }
}
