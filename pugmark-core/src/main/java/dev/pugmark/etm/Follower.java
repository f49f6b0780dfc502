package dev.pugmark.etm;

import dev.pugmark.flow.ArmBlocks;
import dev.pugmark.flow.Block;
import dev.pugmark.flow.Block.Effect;
import dev.pugmark.flow.Code;
import dev.pugmark.flow.FlowBatch;
import dev.pugmark.flow.Gap;
import dev.pugmark.image.Image;
import dev.pugmark.isa.BranchKind;
import dev.pugmark.model.Numbers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Walks the code as the elements direct. After a gap it waits for the next address. */
final class Follower {
    /** The M profile's return address where one exception leads straight to the next. */
    private static final long TAIL_CHAIN = 0xfffffffeL;
    /** One element is followed through no more blocks than this. */
    private static final int MAX_BLOCKS = 1 << 14;

    private final Output out;
    private final ReturnStack returns;
    private final boolean tracesWaits;
    /** Those that the present gap has been reported for. It goes on while the flow stays in them. */
    private final Set<Image> missingImages = new HashSet<>();

    private final List<Block> path = new ArrayList<>();
    /** The next to run, if that has been looked up and nothing else is to be done first. It overrides {@link #address}. */
    private @Nullable Block block;

    private long address;
    private boolean hasAddress;
    /** The end of the last branch, while that lacks a target; else 0. */
    private long afterBranch;

    private boolean isThumb;
    private boolean is64Bit = true;
    /** Whether the next address may be any, and not only the one that the code leads to. */
    private boolean mayJump = true;
    /** Whether trace and code have disagreed since the last address. */
    private boolean isDoubtful;

    Follower(Output out, EtmConfig config) {
        this.out = out;
        returns = new ReturnStack(config.usesReturnStack());
        tracesWaits = config.tracesWaits();
    }

    long address() {
        return block != null ? block.start : address;
    }

    /** Makes the next block be looked up afresh. */
    void forgetBlock() {
        address = address();
        block = null;
    }

    /** The block that runs next, if nothing has to be done but follow the code from there; else null. */
    @Nullable
    Block plainBlock() {
        return isDoubtful ? null : arrive();
    }

    /** The flow has gone on from the {@link #plainBlock} to another. */
    void moveTo(Block reached) {
        block = reached;
    }

    void atom(boolean isTaken) {
        Block at = arrive();
        while (at != null && !needsAtom(at)) {
            pass(at);
            at = arrive();
        }
        if (at == null) {
            return;
        } else if (at.kind == BranchKind.NONE) {
            out.announceRange(at.end, isTaken, labelOf(at));
            pass(at);
        } else if (isTaken) {
            take(at);
        } else {
            pass(at);
            if (alwaysBranches(at)) {
                disagree(at, "this branch has no condition, but the trace says that it was not taken");
            }
        }
    }

    private boolean needsAtom(Block at) {
        return at.kind == BranchKind.NONE
                ? at.effect != Effect.NONE && (at.effect != Effect.WAIT || tracesWaits)
                : at.kind != BranchKind.FAR_CALL;
    }

    /** Some units trace a jump to the next instruction as not taken. */
    private static boolean alwaysBranches(Block at) {
        return at.kind != BranchKind.CONDITIONAL && at.reader == ArmBlocks.A64 && at.target != at.end;
    }

    private String labelOf(Block last) {
        String branch = last.reader.branchLabel(last);
        if (branch != null || !needsAtom(last)) {
            return branch != null ? branch : "other";
        }
        return last.effect == Effect.WAIT ? "wfx" : last.effect == Effect.START_TRANSACTION ? "tstart" : "isb";
    }

    private void pass(Block at) {
        out.add(at, FlowBatch.NOT_TAKEN);
        address = at.end;
        block = at.following();
    }

    private void take(Block at) {
        out.add(at, at.target);
        if (returns.isUsed()) {
            returns.branch(at);
        }
        if (at.kind.isDirect()) {
            isThumb ^= at.effect == Effect.SWITCH_INSTRUCTION_SET;
            address = at.target;
            block = at.taken();
        } else {
            out.leaveTargetOpen();
            address = at.last;
            afterBranch = at.end;
            block = null;
            hasAddress = false;
        }
    }

    void target(long target, boolean isTargetThumb) {
        long reached = is64Bit ? target : target & 0xffffffffL;
        if (hasAddress && !mayJump && out.isRunning() && reached != address()) {
            disagree(null, "the code leads here, but the trace goes on at 0x" + Long.toHexString(reached));
        }
        out.arriveAt(reached);
        returns.address();
        afterBranch = 0;
        address = target;
        isThumb = isTargetThumb;
        block = null;
        hasAddress = true;
        mayJump = true;
        isDoubtful = false;
    }

    void context(ArmContext context) {
        forgetBlock();
        is64Bit = context.is64Bit();
        out.setContext(context);
    }

    void exception(Element exception) {
        boolean hasReturn = exception.hasAddress && (is64Bit || (exception.value & 0xffffffffL) != TAIL_CHAIN);
        long returnAddress = is64Bit ? exception.value : exception.value & 0xffffffffL;
        if (exception.flag && exception.hasAddress) {
            target(exception.value, exception.isThumb);
        }
        popReturn();
        Block last = null;
        if (hasReturn && hasAddress && Long.compareUnsigned(address(), returnAddress) < 0) {
            last = runUpTo(returnAddress);
        } else if (hasAddress) {
            out.arriveAt(address());
        } else if (hasReturn && afterBranch != 0 && Long.compareUnsigned(afterBranch, returnAddress) < 0) {
            runOnAfterBranch(returnAddress);
        }
        if (out.listsRanges) {
            out.note("exception " + Long.toHexString(exception.count) + " ret="
                    + (hasReturn ? Long.toHexString(returnAddress) : "-"));
        }
        if (last != null && last.kind == BranchKind.FAR_CALL && out.isRunning()) {
            out.leaveTargetOpen();
        } else {
            interrupt(hasReturn ? returnAddress : address());
        }
        forgetBlock();
        mayJump = true;
    }

    /** Execution leaves its path, for a handler or the start of a transaction. */
    void interrupt(long from) {
        out.settle();
        out.interrupt(from);
        forgetBlock();
        mayJump = true;
    }

    /** Runs what an exception says ran without a branch. Returns the last block, if all of it was there. */
    private @Nullable Block runUpTo(long end) {
        boolean isWhole = findPath(end, Long.MAX_VALUE);
        Block crossed = null;
        for (Block step : path) {
            crossed = crossed == null && needsAtom(step) ? step : crossed;
        }
        passPath();
        if (!isWhole) {
            giveUpWalk();
        } else if (crossed != null) {
            disagree(
                    crossed,
                    "the trace has no atom for this instruction before an exception at 0x" + Long.toHexString(end));
        }
        return isWhole ? path.getLast() : null;
    }

    /** Only a trace that disagrees with the code gets here. What is listed after the gap is what OpenCSD lists. */
    private void runOnAfterBranch(long end) {
        out.gap(
                Gap.Cause.MISMATCH,
                address,
                out.codeAt(address),
                null,
                "an exception follows this branch with no target between them, so what is shown up to 0x"
                        + Long.toHexString(end) + " may not have run");
        address = afterBranch;
        afterBranch = 0;
        hasAddress = true;
        isDoubtful = true;
        runUpTo(end);
        forgetBlock();
        hasAddress = false;
    }

    /** The branch at an address was taken, and no other on the way to it. */
    void sourceAddress(long given, boolean isSourceThumb) {
        if (out.context() == null) {
            return;
        }
        long source = is64Bit ? given : given & 0xffffffffL;
        popReturn();
        if (!hasAddress || Long.compareUnsigned(address(), source) > 0 || !findPath(source + 1, Long.MAX_VALUE)) {
            if (hasAddress) {
                giveUpAt(path.isEmpty() ? address() : path.getLast().end, source);
            }
            out.settle();
            returns.clear();
            address = source;
            afterBranch = 0;
            block = null;
            isThumb = isSourceThumb;
            hasAddress = true;
            if (!findPath(source + 1, Long.MAX_VALUE)) {
                return;
            }
        }
        Block last = path.getLast();
        out.announceRange(last.end, true, labelOf(last));
        for (int i = 0; i < path.size() - 1; i++) {
            pass(path.get(i));
        }
        if (last.kind == BranchKind.NONE || !needsAtom(last)) {
            pass(last);
        } else {
            take(last);
        }
    }

    private void giveUpAt(long stuck, long source) {
        Code code = out.codeAt(stuck);
        if (code.whyMissing().isEmpty()) {
            disagree(null, "the code does not lead to the branch at 0x" + Long.toHexString(source));
        } else {
            address = stuck;
            reportMissing(code);
        }
    }

    /** Instructions that were only counted. Their path is known if no branch lies before the last of them. */
    void counted(Element q) {
        popReturn();
        long next = is64Bit ? q.value : q.value & 0xffffffffL;
        boolean hadAddress = hasAddress;
        boolean isKnown = q.count > 0 && q.hasAddress && hasAddress && findPath(-1, q.count);
        for (int i = 0; isKnown && i < path.size(); i++) {
            Block step = path.get(i);
            boolean branches = step.kind != BranchKind.NONE && needsAtom(step);
            isKnown = i < path.size() - 1 ? !branches : branches || step.end == next;
        }
        if (isKnown) {
            passPath();
            if (address() != next) {
                out.leaveTargetOpen();
            }
        } else if (hadAddress && hasAddress && out.context() != null) {
            out.gap(
                    Gap.Cause.UNTRACED,
                    address(),
                    out.codeAt(address()),
                    null,
                    (q.count < 0 ? "some instructions" : Numbers.count(q.count, "instruction"))
                            + " ran by a path that the trace leaves out");
        }
        returns.clear();
        forgetBlock();
        hasAddress = false;
    }

    /** Gathers the blocks that lie in a row, until they reach an address or hold so many instructions. Nothing runs yet. */
    private boolean findPath(long end, long instructions) {
        path.clear();
        long left = instructions;
        for (Block at = arrive(); at != null && path.size() < MAX_BLOCKS; ) {
            int count = 0;
            long reached = at.start;
            while (count < at.count && count < left && Long.compareUnsigned(reached, end) < 0) {
                reached += at.length(count++);
            }
            path.add(count == at.count ? at : at.prefix(count));
            left -= count;
            if (left == 0 || Long.compareUnsigned(reached, end) >= 0) {
                return true;
            }
            at = out.codeAt(reached).blockAt(reached, at.reader);
        }
        return false;
    }

    private void passPath() {
        if (!path.isEmpty()) {
            out.announceRange(path.getLast().end, true, labelOf(path.getLast()));
            path.forEach(this::pass);
        }
    }

    private void giveUpWalk() {
        if (arrive() != null) {
            disagree(null, "the trace has an exception too far ahead of this");
            hasAddress = false;
            forgetBlock();
        }
    }

    /** Tracing stopped, or starts again. */
    void stop() {
        out.end();
        forgetBlock();
        returns.clear();
        mayJump = true;
    }

    void traceInfo() {
        returns.restart();
    }

    /** After a break in the trace. */
    void forget() {
        stop();
        hasAddress = false;
        afterBranch = 0;
        missingImages.clear();
    }

    /** The gap that was reported so far is that of the chunk before. */
    void takeOver() {
        forgetBlock();
        missingImages.clear();
    }

    /** The block that runs next; null if that is not known. */
    private @Nullable Block arrive() {
        Block known = block;
        return known != null ? known : lookUp();
    }

    private @Nullable Block lookUp() {
        popReturn();
        if (!hasAddress || out.context() == null) {
            lose();
            return null;
        }
        address = is64Bit ? address : address & 0xffffffffL;
        out.arriveAt(address);
        Code code = out.codeAt(address);
        Block found = code.blockAt(address, is64Bit ? ArmBlocks.A64 : isThumb ? ArmBlocks.T32 : ArmBlocks.A32);
        if (found == null) {
            reportMissing(code);
        } else if (!out.isRunning()) {
            missingImages.clear();
            out.begin(address);
        }
        mayJump = false;
        block = found;
        return found;
    }

    /** An element has come for which there is no address. */
    private void lose() {
        returns.clear();
        if (out.isRunning()) {
            out.gap(
                    Gap.Cause.MISMATCH,
                    address,
                    out.codeAt(address),
                    null,
                    "the trace gives no target for this branch");
        }
    }

    private void popReturn() {
        if (returns.mustPop()) {
            long entry = returns.pop();
            afterBranch = 0;
            if (entry != ReturnStack.NONE) {
                address = entry & -2;
                isThumb = (entry & 1) != 0;
                hasAddress = true;
                out.arriveAt(address);
            } else {
                out.gap(
                        Gap.Cause.UNSEEN_CALL,
                        address,
                        out.codeAt(address),
                        null,
                        "the call that it returns from was not decoded");
            }
        }
    }

    private void reportMissing(Code code) {
        boolean isThere = code.whyMissing().isEmpty();
        if (isThere) {
            out.gap(Gap.Cause.MISMATCH, address, code, null, "the bytes there are no whole instruction");
        } else if (missingImages.add(code.image()) || out.isRunning()) {
            out.gap(Gap.Cause.NO_CODE, address, code, null, code.whyMissing());
        }
        hasAddress = false;
        block = null;
        returns.clear();
    }

    /** The walk goes on, as other decoders' does, so that their listings can be compared with ours. */
    private void disagree(@Nullable Block at, String detail) {
        forgetBlock();
        if (!isDoubtful) {
            isDoubtful = true;
            long place = at == null ? address : at.last;
            out.gap(Gap.Cause.MISMATCH, place, out.codeAt(place), at, detail);
        }
    }
}
