package dev.pugmark.export.tools;

import dev.pugmark.base.text.Printable;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.ThreadStates;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the threads' states as slices, and each wake-up as an arrow from the waker to the woken. */
final class PerfettoStates implements Consumer<ThreadStates.Span> {
    private static final String WAKE_UPS = "Wake-ups";

    private final PerfettoWriter writer;
    private long flows;

    PerfettoStates(PerfettoWriter writer) {
        this.writer = writer;
    }

    @Override
    public void accept(ThreadStates.Span span) {
        long track = trackOf(span.task(), "CPU state");
        writer.event(PerfettoWriter.Type.BEGIN, track)
                .named(span.state().label())
                .with("note", span.note());
        if (span.cpu() >= 0) {
            writer.with("cpu", span.cpu());
        }
        writer.at(span.start());
        writer.event(PerfettoWriter.Type.END, track).at(span.end());
        ThreadStates.Waker waker = span.waker();
        if (waker != null) {
            writeWakeUp(waker.task(), span.task(), waker.time());
        }
    }

    private void writeWakeUp(@Nullable Task by, Task woken, long time) {
        if (by == null) {
            instant(woken, "woken by an interrupt").at(time);
        } else {
            flows++;
            instant(by, "wakes " + nameOf(woken)).startingFlow(flows).at(time);
            instant(woken, "woken by " + nameOf(by)).endingFlow(flows).at(time);
        }
    }

    private PerfettoWriter instant(Task task, String name) {
        return writer.event(PerfettoWriter.Type.INSTANT, trackOf(task, WAKE_UPS))
                .named(name);
    }

    private long trackOf(Task task, String name) {
        return writer.track(writer.threadTrack(task.pid(), task.tid(), task.comm(), -1), name);
    }

    private static String nameOf(Task task) {
        return Printable.of(task.comm()) + " " + task.tid();
    }
}
