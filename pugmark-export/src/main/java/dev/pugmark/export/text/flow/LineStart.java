package dev.pugmark.export.text.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Step;
import org.jspecify.annotations.Nullable;

/** The columns that a line begins with: the time, the CPU and the thread, as far as the trace has them. */
final class LineStart {
    private final boolean hasTimes;
    private final TextBuffer scratch = new TextBuffer();
    private byte[] text = {};
    private long time = -1;
    private int cpu;
    private @Nullable Task task;

    /** Without {@code hasTimes}, a time is a count of the trace's own ticks. */
    LineStart(boolean hasTimes) {
        this.hasTimes = hasTimes;
    }

    @SuppressWarnings("ReferenceEquality") // Only saves work.
    byte[] of(long newTime, int newCpu, Task newTask) {
        if (newTime != time || newCpu != cpu || newTask != task) {
            time = newTime;
            cpu = newCpu;
            task = newTask;
            scratch.clear();
            if (hasTimes) {
                scratch.unsigned(Long.divideUnsigned(time, 1_000_000_000), 5, ' ')
                        .put('.');
                scratch.unsigned(Long.remainderUnsigned(time, 1_000_000_000), 9, '0')
                        .put("  ");
            } else if (time != 0) {
                scratch.unsigned(time, 0, ' ').put("  ");
            }
            if (cpu >= 0) {
                scratch.put('[').unsigned(cpu, 3, '0').put("] ");
            }
            if (task.tid() != -1 || cpu >= 0) {
                scratch.name(task.comm()).put(' ').decimal(task.tid(), 0).put("  ");
            }
            text = scratch.toBytes();
        }
        return text;
    }

    /** What a mark says, in brackets; null if it is not worth a line. */
    static @Nullable String describe(Step step) {
        return switch (requireNonNull(step.mark)) {
            case END, INTERRUPTED_END -> "[trace ends]";
            case BEGIN -> "[trace begins]";
            case SWITCH_IN -> step.first == 0 ? "[task switch]" : "[? task switch]";
            case INTERRUPT -> "[interrupt at " + Long.toHexString(step.first) + "]";
            case GAP -> "[gap: " + step.gap().cause().label() + "]";
            case EVENT -> "[" + step.event().kind().prefix() + step.event().description() + "]";
            default -> null;
        };
    }
}
