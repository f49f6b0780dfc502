package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.SwitchRecords;
import dev.pugmark.trace.flow.Trace;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each step of a flow to the task that really ran it. A task's turn ends where the kernel returns on another's stack. The
 * next task is the one that the trace or the records name; failing that, the one whose parked stack foretells the returns ahead.
 */
@SuppressWarnings("ReferenceEquality") // A stream is one object.
public final class TaskFlow implements Flow {
    /** See {@link Mark#SWITCH_IN}. */
    static final int ONE_OF_SEVERAL = 2;

    /** How much later than the trace's next time a switch's record can be. */
    private static final long RECORD_LAG_NANOSECONDS = 50_000;

    private static final int MOST_STEPS_TO_NEXT_TIME = 1 << 12;
    private static final int MOST_BLOCKS_TO_NEXT_TIME = 1 << 18;
    /** Nothing tells of a task that ends on a CPU that is not traced. */
    private static final int MOST_PARKED = 4096;

    /** A task between its turns. {@code space} tells the page tables under which its program last ran; 0 if none has. */
    private record Parked(Task task, CallStack stack, int cpu, long space) {}

    private static final class Lane {
        final Step part;
        /** Who runs, and who the decoder thinks does. */
        Task task;

        Task named;
        /** The decoder has named this task ahead of the switch to it. */
        @Nullable
        Task announced;

        int turn = -1;
        long space;
        boolean isRunning;
        boolean hasSwitched;

        Lane(Step first) {
            part = new Step(first.stream);
            task = first.task;
            named = first.task;
        }
    }

    private final Flow whole;
    private final SwitchRecords records;
    private final boolean mayHaveKernel;
    private final Consumer<Finding> remarks;
    private final CallStacks stacks = new CallStacks(CallStacks.UNOBSERVED, null);
    private final IdentityHashMap<Trace.Source, Lane> lanes = new IdentityHashMap<>();
    private final Map<Integer, Parked> parked = new LinkedHashMap<>();
    private final ArrayDeque<Step> marks = new ArrayDeque<>();

    /** The tasks that have fitted a switch as well as another did, and that nothing has named since. */
    private final IntSet inDoubt = new IntOpenHashSet();

    private boolean hasMetKernel;
    /** A run that a switch has cut, and the first block after that. */
    private @Nullable Step run;

    private int next;
    private int lastInferredId = -1;
    private long inferred;
    private long ambiguous;

    public TaskFlow(Flow whole, SwitchRecords records, boolean mayHaveKernel, Consumer<Finding> remarks) {
        this.whole = whole;
        this.records = records;
        this.mayHaveKernel = mayHaveKernel;
        this.remarks = remarks;
    }

    @Override
    public @Nullable Step next() {
        if (!marks.isEmpty()) {
            return marks.remove();
        } else if (run != null) {
            return nextPart(run, next, requireNonNull(lanes.get(run.stream)));
        }
        Step step = whole.next();
        if (step == null) {
            remark();
            return null;
        }
        if (step.mark == Mark.BEGIN || step.mark == Mark.END || step.mark == Mark.INTERRUPTED_END) {
            step.offCpu = records.offCpuUntil(step.task.tid(), step.time);
        }
        hasMetKernel = hasMetKernel || (mayHaveKernel && hasKernelCode(step));
        if (!hasMetKernel || step.task.guest() != null) {
            return step;
        }
        Lane lane = lanes.computeIfAbsent(step.stream, _ -> new Lane(step));
        followOwner(step, lane);
        if (step.mark == null) {
            lane.isRunning = true;
            return nextPart(step, step.from, lane);
        }
        lane.isRunning &= step.mark != Mark.END && step.mark != Mark.INTERRUPTED_END && step.mark != Mark.GAP;
        Step mark = step.copyOfMark();
        mark.task = lane.task;
        stacks.of(mark).mark(mark);
        return mark;
    }

    @Override
    public void close() {
        whole.close();
    }

    private static boolean hasKernelCode(Step step) {
        for (int i = step.from; step.mark == null && i < step.to; i++) {
            if (step.blocks[i].start < 0) {
                return true;
            }
        }
        return false;
    }

    /** The decoder changes threads by the clock or by a register, both of which are only near the switch. */
    private void followOwner(Step step, Lane lane) {
        int tid = step.task.tid();
        boolean isNew = tid != lane.named.tid();
        lane.named = step.task;
        if (lane.turn < 0 || isNew || !lane.isRunning) {
            int turn = step.time == 0 ? -1 : records.turnAt(step.stream.cpu(), step.time);
            boolean lags = turn >= 0 && turn <= lane.turn && lane.hasSwitched && (step.level < 0 || lane.isRunning);
            if (tid == lane.task.tid() || lags || (!isNew && turn < 0)) {
                lane.turn = isNew && !lags ? Math.max(lane.turn, turn) : lane.turn < 0 ? turn : lane.turn;
            } else if (lane.isRunning && isSwitchNear(step, lane)) {
                lane.announced = step.task;
            } else {
                lane.task = step.task;
                lane.turn = turn;
                lane.announced = null;
                lane.hasSwitched = false;
                parked.remove(step.threadKey());
            }
        }
        if (tid == lane.task.tid()) {
            lane.task = step.task;
        }
    }

    private boolean isSwitchNear(Step step, Lane lane) {
        lane.part.task = lane.task;
        CallStack stack = stacks.of(lane.part);
        if (stack.depth() == 0 || stack.top().place.address >= 0) {
            return false;
        }
        for (int index = Math.max(0, stack.depth() - 8); index < stack.depth(); index++) {
            if (stack.frame(index).switchesTasks) {
                return true;
            }
        }
        Returns returns = Returns.from(step, step.from);
        return returns.endsAtSwitch && !returns.reachesUserCode();
    }

    private Step nextPart(Step step, int from, Lane lane) {
        Step part = lane.part;
        part.narrow(step, from, step.to);
        part.task = lane.task;
        run = null;
        CallStack stack = stacks.of(part);
        for (int i = from; i < step.to; i++) {
            stack = stack.arrive(part, i);
            if (step.blocks[i].start >= 0) {
                lane.space = step.space;
            } else if (stack.endsTurn()) {
                part.narrow(step, from, i + 1);
                part.task = lane.task;
                switchTasks(step, i + 1, lane, stack);
                run = i + 1 < step.to ? step : null;
                next = i + 1;
                break;
            }
        }
        return part;
    }

    private void switchTasks(Step step, int index, Lane lane, CallStack stack) {
        Step out = markOf(step, Mark.SWITCH_OUT, lane.task);
        stack.mark(out);
        Task task = namedSuccessor(step, lane);
        boolean isInferred = task == null;
        task = task != null ? task : infer(step, Returns.from(step, index), lane);
        if (stack.depth() > 0) {
            parked.put(out.threadKey(), new Parked(lane.task, stack, step.stream.cpu(), lane.space));
        }
        if (parked.size() > MOST_PARKED) {
            parked.remove(parked.keySet().iterator().next());
        }
        Step in = markOf(step, Mark.SWITCH_IN, task);
        if (!isInferred) {
            inDoubt.remove(in.threadKey());
        }
        in.first = inDoubt.contains(in.threadKey()) ? ONE_OF_SEVERAL : isInferred ? 1 : 0;
        Parked was = parked.remove(in.threadKey());
        lane.task = task;
        lane.space = was == null ? 0 : was.space;
        lane.announced = null;
        lane.hasSwitched = true;
        stacks.of(in).mark(in);
    }

    private Step markOf(Step step, Mark kind, Task task) {
        Step mark = step.copyOfMark();
        mark.mark = kind;
        mark.task = task;
        marks.add(mark);
        return mark;
    }

    /** Switches and their records are paired in order, since the trace's clock may stand still over several. */
    private @Nullable Task namedSuccessor(Step step, Lane lane) {
        int cpu = step.stream.cpu();
        if (lane.turn < 0) {
            return lane.announced;
        }
        int byClock = records.turnAt(cpu, step.time);
        boolean isUnrecorded = records.taskOfTurn(cpu, lane.turn).tid() == -1;
        if (byClock <= lane.turn && (isUnrecorded || !isNextRecordDue(step, lane))) {
            return lane.announced;
        }
        lane.turn = Math.max(byClock, lane.turn + 1);
        // In a recording of some threads, one record tells that a thread left, and the next who came.
        if (lane.announced != null
                && records.taskOfTurn(cpu, lane.turn).tid() == -1
                && records.endOfTurn(cpu, lane.turn) != Long.MAX_VALUE
                && records.taskOfTurn(cpu, lane.turn + 1).tid() == lane.announced.tid()) {
            lane.turn++;
        }
        Task task = lane.announced != null ? lane.announced : records.taskOfTurn(cpu, lane.turn);
        return task.tid() == -1 ? null : task;
    }

    /** False if the trace shows that the next record is of a later switch. */
    private boolean isNextRecordDue(Step step, Lane lane) {
        long recorded = records.endOfTurn(step.stream.cpu(), lane.turn);
        for (int i = 0, blocks = 0; i < MOST_STEPS_TO_NEXT_TIME && blocks < MOST_BLOCKS_TO_NEXT_TIME; i++) {
            Step later = step.ahead == null || recorded == Long.MAX_VALUE ? null : step.ahead.peek(i);
            if (later == null) {
                break;
            } else if (later.stream == step.stream && later.time > step.time) {
                return recorded - later.time <= RECORD_LAG_NANOSECONDS;
            }
            blocks += later.to - later.from;
        }
        return recorded != Long.MAX_VALUE;
    }

    private Task infer(Step step, Returns returns, Lane lane) {
        int cpu = step.stream.cpu();
        // Where some threads have records, the only one of them that can be next is that of the next record.
        Task expected = lane.turn >= 0 && isNextRecordDue(step, lane) ? records.taskOfTurn(cpu, lane.turn + 1) : null;
        boolean isNew = returns.first != null && returns.first.role == Place.Role.STARTS_TASK;
        Parked best = isNew ? null : bestParked(step, returns, lane.turn >= 0, expected);
        boolean isUnseen = best == null
                && expected != null
                && expected.tid() > 0
                && !parked.containsKey(expected.tid())
                && expected.tid() != lane.task.tid()
                && returns.reachesUserCode();
        if (expected != null && (isUnseen || (best != null && best.task.tid() == expected.tid()))) {
            lane.turn++;
            return expected;
        }
        inferred++;
        if (best != null) {
            return best.task;
        }
        boolean isIdle = returns.reaches(Place.Role.IDLES);
        int id = isIdle ? 0 : --lastInferredId;
        Task named = lane.named;
        return new Task(
                id, id, isIdle ? "swapper" : "[task " + -id + "?]", named.user(), named.kernel(), named.guestKernel());
    }

    /** Of equals, the one that has waited longest. */
    private @Nullable Parked bestParked(Step step, Returns returns, boolean hasRecords, @Nullable Task expected) {
        Parked best = null;
        int most = 0;
        IntList equals = new IntArrayList();
        for (Map.Entry<Integer, Parked> entry : parked.entrySet()) {
            Parked task = entry.getValue();
            int tid = task.task.tid();
            if (((tid == 0 || tid == -1) && task.cpu != step.stream.cpu())
                    || (hasRecords && tid > 0 && (expected == null || expected.tid() != tid))) {
                continue;
            }
            int agreed = returns.agreement(task.stack.frames, task.stack.depth());
            // A program runs under its own page tables, and a kernel thread under any.
            boolean hasSpace = task.space != 0 && step.space != 0;
            boolean isForeign = hasSpace && task.space != step.space;
            if (agreed == Returns.CONTRADICTED || (isForeign && !task.stack.judge.hasLeftProgram())) {
                continue;
            }
            int score = 1 + agreed + (hasSpace && !isForeign ? 1 << 8 : 0);
            if (score > most) {
                best = task;
                most = score;
                equals.clear();
            }
            if (score == most) {
                equals.add((int) entry.getKey());
            }
        }
        if (equals.size() > 1) {
            ambiguous++;
            inDoubt.addAll(equals);
        }
        return best;
    }

    private void remark() {
        if (inferred > 0) {
            remarks.accept(FindingKind.INFORMATION
                    .about(
                            "task switches",
                            "after " + inferred + (inferred == 1 ? " task switch" : " task switches")
                                    + " with no record, the next task was inferred from its returns"
                                    + (ambiguous == 0
                                            ? ""
                                            : "; " + ambiguous
                                                    + " fitted more than one, so their calls may be swapped"))
                    .consequence(". Tasks that no record names have negative ids")
                    .times(inferred));
            inferred = 0;
        }
    }
}
