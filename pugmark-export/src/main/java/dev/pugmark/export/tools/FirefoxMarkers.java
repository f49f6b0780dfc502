package dev.pugmark.export.tools;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.ThreadStates;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongToDoubleFunction;

/** Each thread's markers in a Firefox profile: its states off the CPU, and the wake-ups that it gave and got. */
final class FirefoxMarkers implements Consumer<ThreadStates.Span> {
    private static final int INSTANT = 0;
    private static final int INTERVAL = 1;

    /**
     * A wake-up has no length.
     *
     * @param detail a state's note, or the other thread of a wake-up
     * @param flow joins the two markers of a wake-up
     */
    private record Marker(String name, long start, long end, String detail, int flow) {}

    private final Threads threads;
    private final Map<Integer, List<Marker>> byThread = new HashMap<>();
    private long first;
    private int flows;

    FirefoxMarkers(Threads threads) {
        this.threads = threads;
    }

    @Override
    public void accept(ThreadStates.Span span) {
        if (span.state() != ThreadStates.State.RUNNING) {
            add(span.task(), new Marker(span.state().label(), span.start(), span.end(), span.note(), 0));
        }
        ThreadStates.Waker waker = span.waker();
        if (waker != null) {
            Task by = waker.task();
            long time = waker.time();
            flows++;
            add(span.task(), new Marker("woken by", time, time, by == null ? "an interrupt" : nameOf(by), flows));
            if (by != null) {
                add(by, new Marker("wakes", time, time, nameOf(span.task()), flows));
            }
        }
    }

    private void add(Task task, Marker marker) {
        byThread.computeIfAbsent(threads.of(task), _ -> new ArrayList<>()).add(marker);
        first = first == 0 ? marker.start : Math.min(first, marker.start);
    }

    private static String nameOf(Task task) {
        return Printable.of(task.comm()) + " " + task.tid();
    }

    /** 0 if there are none. */
    long firstTime() {
        return first;
    }

    boolean has(int thread) {
        return byThread.containsKey(thread);
    }

    List<Object> schemas() {
        Object state = Json.object(
                "name", "OffCpu",
                "display", List.of("marker-chart", "marker-table", "timeline-overview"),
                "fields", List.of(field("note", "Note", "string")));
        Object wakeUp = Json.object(
                "name",
                "WakeUp",
                "display",
                List.of("marker-chart", "marker-table"),
                "tableLabel",
                "{marker.data.thread}",
                "fields",
                List.of(field("thread", "Thread", "unique-string"), field("flow", "Wake-up", "flow-id")));
        return flows == 0 ? List.of(state) : List.of(state, wakeUp);
    }

    private static Object field(String key, String label, String format) {
        return Json.object("key", key, "label", label, "format", format);
    }

    Object tableOf(int thread, FirefoxTables tables, LongToDoubleFunction milliseconds) {
        List<Marker> all = byThread.getOrDefault(thread, new ArrayList<>());
        all.sort(Comparator.comparingLong(Marker::start));
        return FirefoxTables.table(
                all.size(),
                Json.object(
                        "name", FirefoxTables.column(index -> tables.string(all.get(index).name)),
                        "startTime", FirefoxTables.column(index -> milliseconds.applyAsDouble(all.get(index).start)),
                        "endTime", FirefoxTables.column(index -> milliseconds.applyAsDouble(all.get(index).end)),
                        "phase", FirefoxTables.column(index -> all.get(index).flow == 0 ? INTERVAL : INSTANT),
                        "category", FirefoxTables.column(_ -> FirefoxTables.KINDS.indexOf(FunctionLabel.Kind.THREAD)),
                        "data", FirefoxTables.column(index -> dataOf(all.get(index), tables))));
    }

    private static Object dataOf(Marker marker, FirefoxTables tables) {
        if (marker.flow != 0) {
            return Json.object(
                    "type", "WakeUp",
                    "thread", tables.string(marker.detail),
                    "flow", tables.string(Integer.toHexString(marker.flow)));
        }
        return marker.detail.isEmpty()
                ? Map.of("type", "OffCpu")
                : Json.object("type", "OffCpu", "note", marker.detail);
    }
}
