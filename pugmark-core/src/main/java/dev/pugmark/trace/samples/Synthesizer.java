package dev.pugmark.trace.samples;

import dev.pugmark.trace.calls.CallFrame;
import dev.pugmark.trace.calls.CallStack;
import dev.pugmark.trace.calls.CallStacks;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceEvent;
import dev.pugmark.trace.samples.Itrace.Choice;
import dev.pugmark.trace.samples.TraceSample.Kind;
import java.util.Arrays;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** Makes the samples that {@code --itrace} asks for, in the order in which things happened. */
final class Synthesizer implements SampleSource {
    /** What is counted for each CPU or thread that was traced. */
    private static final class Progress {
        long instructions;
        long sampledInstructions;
        long sampledPeriod = -1;
        boolean isInTransaction;
        boolean isAborting;
        /** At the last instruction sample and the last branch sample that told their cycles. */
        final long[] toldCycles = new long[2];

        final long[] toldInstructions = new long[2];
        /** A ring of sources and targets. */
        final long[] branches;

        long branchCount;

        Progress(int branchDepth) {
            branches = new long[2 * branchDepth];
        }
    }

    private static final int MAX_RUN = 256;

    private final Flow flow;
    private final boolean makesRuns;
    private final Itrace itrace;
    private final boolean samplesInstructions;
    private final boolean samplesAllBranches;
    private final boolean samplesCalls;
    private final boolean samplesReturns;
    private final @Nullable CallStacks stacks;
    private final IdentityHashMap<Trace.Source, Progress> streams = new IdentityHashMap<>();
    private Progress progress = new Progress(0);
    private @Nullable CallStack stack;
    private @Nullable Step run;
    private int nextBlock;

    Synthesizer(Flow flow, Itrace itrace) {
        this.flow = flow;
        this.itrace = itrace;
        samplesInstructions = itrace.has(Choice.INSTRUCTIONS);
        samplesCalls = itrace.has(Choice.CALLS);
        samplesReturns = itrace.has(Choice.RETURNS);
        samplesAllBranches = itrace.has(Choice.BRANCHES) && !samplesCalls && !samplesReturns;
        stacks = itrace.stackDepth() > 0 || itrace.has(Choice.CALL_DEPTH)
                ? new CallStacks(CallStacks.UNOBSERVED, null)
                : null;
        makesRuns = itrace.has(Choice.BRANCH_RUNS) && samplesAllBranches && !samplesInstructions && stacks == null;
    }

    @Override
    public boolean fill(SampleBuffer buffer) {
        while (!buffer.isFull()) {
            Step step = run;
            if (step != null && makesRuns && step.to - nextBlock > 2 && !progress.isInTransaction) {
                takeRun(step, buffer);
                continue;
            }
            if (step != null && nextBlock < step.to) {
                takeBlock(step, nextBlock++, buffer);
                continue;
            }
            step = flow.next();
            if (step == null) {
                return false;
            }
            progress = streams.computeIfAbsent(step.stream, _ -> new Progress(itrace.branchDepth()));
            stack = stacks == null ? null : stacks.of(step);
            run = step.mark == null ? step : null;
            nextBlock = step.from;
            if (step.mark != null) {
                takeMark(step, step.mark, buffer);
            }
        }
        return true;
    }

    /** Leaves the step's last block, which may end the trace. */
    private void takeRun(Step step, SampleBuffer buffer) {
        int end = Math.min(step.to - 1, nextBlock + MAX_RUN);
        TraceSample sample =
                buffer.add(Kind.BRANCH, step.task, step.stream.cpu(), step.time, step.blocks[nextBlock].last);
        sample.runBlocks = Arrays.copyOfRange(step.blocks, nextBlock, end);
        sample.runTargets = Arrays.copyOfRange(step.targets, nextBlock, end);
        buffer.countFrames(4 * (end - nextBlock));
        nextBlock = end;
    }

    private void takeBlock(Step step, int index, SampleBuffer buffer) {
        Block block = step.blocks[index];
        long target = step.targets[index];
        boolean endsTrace = step.endsTrace && index == step.to - 1;
        if (stack != null) {
            stack = stack.arrive(step, index);
        }
        progress.instructions += block.count;
        if (samplesInstructions) {
            sampleInstructions(step, index, endsTrace, buffer);
        }
        if (target != FlowBatch.NOT_TAKEN || endsTrace) {
            long to = target == FlowBatch.UNKNOWN ? 0 : target;
            TraceSample sample = branch(step, BranchFlag.of(block), block.last, to, endsTrace, buffer);
            if (sample != null) {
                sample.block = block;
                if (index == step.from && step.isTimed) {
                    tellCycles(step, sample);
                }
            }
        }
    }

    private void sampleInstructions(Step step, int index, boolean endsTrace, SampleBuffer buffer) {
        Block block = step.blocks[index];
        long before = progress.instructions - block.count;
        if (itrace.periodIsTime()) {
            // Time moves only at the end of a run's first block.
            if (step.time / itrace.period() != progress.sampledPeriod) {
                progress.sampledPeriod = step.time / itrace.period();
                instruction(step, index, block.count - 1, endsTrace, buffer);
            }
            return;
        }
        while (progress.sampledInstructions + itrace.period() <= progress.instructions) {
            instruction(
                    step,
                    index,
                    (int) (progress.sampledInstructions + itrace.period() - before - 1),
                    endsTrace,
                    buffer);
        }
    }

    private void instruction(Step step, int index, int number, boolean endsTrace, SampleBuffer buffer) {
        Block block = step.blocks[index];
        boolean isLast = number == block.count - 1;
        long time = index == step.from && !isLast && step.earlierTime != 0 ? step.earlierTime : step.time;
        TraceSample sample = buffer.add(Kind.INSTRUCTION, step.task, step.stream.cpu(), time, block.address(number));
        long count = progress.instructions - block.count + number + 1;
        sample.period = count - progress.sampledInstructions;
        progress.sampledInstructions = count;
        sample.block = block;
        sample.isInTransaction = progress.isInTransaction;
        if (isLast) {
            sample.flag = BranchFlag.of(block);
            sample.endsTrace = endsTrace;
            if (index == step.from && step.isTimed) {
                tellCycles(step, sample);
            }
        }
        addHistory(sample, buffer);
    }

    private void addHistory(TraceSample sample, SampleBuffer buffer) {
        if (stack != null && itrace.stackDepth() > 0 && stack.depth() > 0) {
            Block beforeThunk = itrace.stackDepth() > 1 ? stack.top().beforeThunk() : null;
            int callers = Math.min(stack.depth(), itrace.stackDepth() - (beforeThunk == null ? 0 : 1)) - 1;
            sample.reserveCallers(callers + 1);
            if (beforeThunk != null) {
                sample.addCaller(beforeThunk.lastLocation(), beforeThunk.last, beforeThunk.end);
            }
            for (int i = 1; i <= callers; i++) {
                CallFrame frame = stack.frame(stack.depth() - i);
                sample.addCaller(frame.site, frame.siteAddress, frame.returnAddress);
            }
            sample.hasLostCallers = stack.hasLostCallers();
        }
        int depth = itrace.branchDepth();
        for (long n = progress.branchCount - 1; n >= 0 && n >= progress.branchCount - depth; n--) {
            int at = (int) (n % depth) * 2;
            sample.addBranch(progress.branches[at], progress.branches[at + 1], depth);
        }
        buffer.countFrames(sample.callerCount + depth);
    }

    private void tellCycles(Step step, TraceSample sample) {
        int kind = sample.kind == Kind.BRANCH ? 1 : 0;
        if (step.cycles != progress.toldCycles[kind] && progress.instructions != progress.toldInstructions[kind]) {
            sample.cycles = step.cycles - progress.toldCycles[kind];
            sample.instructions = progress.instructions - progress.toldInstructions[kind];
            progress.toldCycles[kind] = step.cycles;
            progress.toldInstructions[kind] = progress.instructions;
        }
    }

    /** Null if such a branch is not wanted. */
    private @Nullable TraceSample branch(
            Step step, BranchFlag flag, long from, long to, boolean endsTrace, SampleBuffer buffer) {
        if (progress.branches.length > 0) {
            int at = (int) (progress.branchCount++ % itrace.branchDepth()) * 2;
            progress.branches[at] = from;
            progress.branches[at + 1] = to;
        }
        if (!samplesAllBranches
                && !(samplesCalls && (endsTrace || flag.isCall()))
                && !(samplesReturns && flag.isReturn())) {
            return null;
        }
        TraceSample sample = buffer.add(Kind.BRANCH, step.task, step.stream.cpu(), step.time, from);
        sample.target = to;
        sample.flag = flag;
        sample.endsTrace = endsTrace;
        sample.isInTransaction = progress.isInTransaction;
        sample.callDepth = stack == null ? 0 : Math.max(0, depthOf(stack) - (flag.isCall() && !endsTrace ? 0 : 1));
        return sample;
    }

    /** Branches are listed as they ran, so the call of a thunk is a level. */
    private static int depthOf(CallStack stack) {
        Block beforeThunk = stack.depth() == 0 ? null : stack.top().beforeThunk();
        return stack.depth() + (beforeThunk != null && beforeThunk.isNearCall() ? 1 : 0);
    }

    private void takeMark(Step step, Mark mark, SampleBuffer buffer) {
        if (stack != null) {
            stack.mark(step);
        }
        switch (mark) {
            case BEGIN -> {
                branch(step, BranchFlag.BEGIN, 0, step.first, false, buffer);
                for (int kind = 0; kind < 2; kind++) {
                    // Cycles in which nothing ran say nothing of the instructions that follow.
                    if (progress.instructions == progress.toldInstructions[kind]) {
                        progress.toldCycles[kind] = step.cycles;
                    }
                }
            }
            case INTERRUPT, INTERRUPTED_END -> {
                boolean endsTrace = mark == Mark.INTERRUPTED_END;
                BranchFlag flag = progress.isAborting
                        ? BranchFlag.ABORT
                        : endsTrace ? BranchFlag.ASYNCHRONOUS : BranchFlag.INTERRUPT;
                progress.isAborting = false;
                TraceSample sample = branch(step, flag, step.first, step.second, endsTrace, buffer);
                if (sample != null) {
                    tellCycles(step, sample);
                }
            }
            case ADDRESS -> {
                if (samplesInstructions) {
                    buffer.add(Kind.INSTRUCTION, step.task, step.stream.cpu(), step.time, step.first);
                }
            }
            case GAP -> {
                if (itrace.has(Choice.ERRORS)) {
                    Gap gap = step.gap();
                    buffer.add(Kind.ERROR, step.task, step.stream.cpu(), step.time, gap.address()).text =
                            "code " + gap.cause().perfCode() + ": " + GapLog.explain(gap, itrace.disassembler());
                }
            }
            case EVENT -> takeEvent(step, step.event(), buffer);
            default -> {}
        }
    }

    private void takeEvent(Step step, TraceEvent event, SampleBuffer buffer) {
        Kind kind = switch (event.kind()) {
            case TRANSACTION_BEGIN, TRANSACTION_COMMIT, TRANSACTION_ABORT -> Kind.TRANSACTION;
            case WRITE -> Kind.WRITE;
            case FREQUENCY -> Kind.FREQUENCY;
            case WAIT -> Kind.WAIT;
            case POWER_ENTRY -> Kind.POWER_ENTRY;
            case EXECUTION_STOP -> Kind.EXECUTION_STOP;
            case POWER_EXIT -> Kind.POWER_EXIT;
            case CONTROL_FLOW, TRIGGER -> Kind.CONTROL_FLOW;
        };
        if (kind == Kind.TRANSACTION) {
            progress.isInTransaction = event.kind() == TraceEvent.Kind.TRANSACTION_BEGIN;
            progress.isAborting = event.kind() == TraceEvent.Kind.TRANSACTION_ABORT;
        }
        if (itrace.wants(kind)) {
            buffer.add(kind, step.task, step.stream.cpu(), step.time, event.address()).text = event.description();
        }
    }
}
