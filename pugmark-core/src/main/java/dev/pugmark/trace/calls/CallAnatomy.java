package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.state.Task;
import dev.pugmark.stack.frame.Frame;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where the time of one call went: to its callees by their paths, and to what stopped them. */
public final class CallAnatomy {
    /** One cause of the difference between two calls. The counts are of calls, or of interrupts and the like. */
    public record Excess(String cause, Durations.Cost cost, long count, long typicalCount) {}

    /** Takes the chosen calls of the wanted function apart. */
    public static final class Collector implements CallStack.Observer {
        private final Map<Long, CallAnatomy> calls = new HashMap<>();

        /** Null if no such call was seen. */
        public @Nullable CallAnatomy of(long number) {
            return calls.get(number);
        }

        @Override
        public void entered(CallStack stack, FrameChange how) {
            if (stack.isInChosenCall()) {
                calls.computeIfAbsent(stack.wantedNumber(), _ -> new CallAnatomy(stack))
                        .enter(stack, how);
            }
        }

        @Override
        public void leaving(CallStack stack, FrameChange how) {
            if (stack.isInChosenCall()) {
                requireNonNull(calls.get(stack.wantedNumber())).leave(stack, how);
            }
        }

        @Override
        public void wasAway(CallStack stack, Away why, long duration, boolean isInferred) {
            if (stack.isInChosenCall()) {
                requireNonNull(calls.get(stack.wantedNumber())).wasAway(why, duration);
            }
        }
    }

    private static final Set<String> FAULT_HANDLERS = Set.of(
            "asm_exc_page_fault", "exc_page_fault", "page_fault", "do_page_fault", "do_mem_abort", "handle_mm_fault");

    /** Of a longer path, the ends are shown. */
    private static final int PATH_ENDS = 2;

    private static final class Node {
        final String name;
        final @Nullable Node caller;
        final Map<String, Node> callees = new LinkedHashMap<>();
        Durations.Cost own = Durations.Cost.NOTHING;
        long count;

        Node(String name, @Nullable Node caller) {
            this.name = name;
            this.caller = caller;
        }

        Node callee(String calleeName) {
            return callees.computeIfAbsent(calleeName, _ -> new Node(calleeName, this));
        }

        Durations.Cost total() {
            Durations.Cost sum = Durations.Cost.NOTHING;
            ArrayDeque<Node> rest = new ArrayDeque<>(List.of(this));
            for (Node node; (node = rest.poll()) != null; rest.addAll(node.callees.values())) {
                sum = sum.plus(node.own);
            }
            return sum;
        }

        String path() {
            List<String> names = new ArrayList<>();
            for (Node node = this; node.caller != null; node = node.caller) {
                names.add(node.name);
            }
            if (names.size() > 2 * PATH_ENDS + 1) {
                names.subList(PATH_ENDS, names.size() - PATH_ENDS).clear();
                names.add(PATH_ENDS, "...");
            }
            return String.join(" > ", names.reversed());
        }
    }

    private final Task task;
    private final long start;
    /** Its callees are the function, and those that it jumped to. */
    private final Node root = new Node("", null);
    /** Its callees are the kinds of interruption, each with the function that it hit. */
    private final Node stops = new Node("", null);

    private Node current = root;
    private Durations.Cost last;
    /** Inside an interrupt, a fault or a signal handler: its depth in the stack, and what it has cost. */
    private int detourDepth;

    private Node detour = new Node("", null);
    private String detourKind = "";

    private CallAnatomy(CallStack stack) {
        task = stack.task();
        start = stack.time();
        last = Durations.Cost.soFar(stack);
    }

    public Task task() {
        return task;
    }

    public long start() {
        return start;
    }

    public Durations.Cost cost() {
        return root.total().plus(stops.total());
    }

    /** The causes add up to the difference between the two calls. The largest comes first. */
    public List<Excess> beyond(CallAnatomy typical) {
        List<Excess> causes = new ArrayList<>();
        ArrayDeque<Node[]> pairs = new ArrayDeque<>();
        pairs.add(new Node[] {root, typical.root});
        pairs.add(new Node[] {stops, typical.stops});
        for (Node[] pair; (pair = pairs.poll()) != null; ) {
            Set<String> names = new LinkedHashSet<>(pair[0].callees.keySet());
            names.addAll(pair[1].callees.keySet());
            for (String name : names) {
                Node own = pair[0].callees.get(name);
                Node usual = pair[1].callees.get(name);
                if (own != null && usual != null) {
                    boolean hasCallees = !own.callees.isEmpty() || !usual.callees.isEmpty();
                    String cause = own.path() + (hasCallees ? ", itself" : "");
                    causes.add(new Excess(cause, own.own.minus(usual.own), own.count, usual.count));
                    pairs.add(new Node[] {own, usual});
                } else if (own != null) {
                    causes.add(new Excess(own.path(), own.total(), own.count, 0));
                } else if (usual != null) {
                    causes.add(new Excess(usual.path(), Durations.Cost.NOTHING.minus(usual.total()), 0, usual.count));
                }
            }
        }
        causes.removeIf(cause -> cause.cost.compareTo(Durations.Cost.NOTHING) == 0);
        causes.sort((one, other) -> other.cost.compareTo(one.cost));
        return causes;
    }

    private void enter(CallStack stack, FrameChange how) {
        if (how == FrameChange.HIDDEN) {
            last = Durations.Cost.soFar(stack);
        }
        charge(stack);
        CallFrame frame = stack.top();
        if (detourDepth == 0 && how == FrameChange.INTERRUPT && current != root) {
            detourDepth = stack.depth();
            detour = new Node("", null);
            detourKind = frame.place.address < 0 ? "interrupt" : nameOf(frame) + ", as a signal handler or callback";
        }
        if (detourDepth == 0) {
            current = current.callee(nameOf(frame));
            current.count++;
        } else if (detourKind.equals("interrupt")
                && FAULT_HANDLERS.contains(frame.place.name)
                && stack.judge.innermostFar(stack.depth() - 1, false) == detourDepth - 1) {
            detourKind = "page fault";
        }
    }

    private void leave(CallStack stack, FrameChange how) {
        charge(stack);
        if (detourDepth == 0) {
            current = requireNonNull(current.caller);
        } else if (detourDepth == stack.depth() && how != FrameChange.TAIL) {
            detourDepth = 0;
            addStop(detourKind, detour.own);
        }
    }

    private void wasAway(Away why, long duration) {
        if (duration > 0) {
            Durations.Cost cost = new Durations.Cost(duration, 0, 0);
            last = last.plus(cost);
            addStop(why.label(), cost);
        }
    }

    private void addStop(String kind, Durations.Cost cost) {
        // Every task leaves the CPU in the scheduler, so its caller says more.
        Node where = current;
        while (where.name.contains("schedule") && where.caller != null && where.caller != root) {
            where = where.caller;
        }
        Node node = stops.callee("[" + kind + "] in " + where.name);
        node.count++;
        node.own = node.own.plus(cost);
    }

    private void charge(CallStack stack) {
        Durations.Cost now = Durations.Cost.soFar(stack);
        Durations.Cost spent = now.minus(last);
        Node node = detourDepth == 0 ? current : detour;
        node.own =
                node.own.plus(last.time() == 0 ? new Durations.Cost(0, spent.cycles(), spent.instructions()) : spent);
        last = now;
    }

    private static String nameOf(CallFrame frame) {
        return Frame.hostAt(frame.function).nameOrStart();
    }
}
