package dev.pugmark.trace.etm;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Image;
import dev.pugmark.trace.flow.ArmBlocks;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Block.Effect;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Walks the code as atoms and addresses direct. After a gap it waits for the next address. */
final class Follower {
    private final Output out;
    private final ReturnStack returns;
    private final boolean tracesWaits;
    /** Those that the present gap has been reported for. It goes on while the flow stays in them. */
    private final Set<Image> missingImages = new HashSet<>();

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

    Follower(Output out, UnitConfig config) {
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
        }
        out.useAtom();
        if (at.kind == BranchKind.NONE) {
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

    boolean needsAtom(Block at) {
        return at.kind == BranchKind.NONE
                ? at.effect != Effect.NONE && (at.effect != Effect.WAIT || tracesWaits)
                : at.kind != BranchKind.FAR_CALL;
    }

    /** Some units trace a jump to the next instruction as not taken. */
    private static boolean alwaysBranches(Block at) {
        return at.kind != BranchKind.CONDITIONAL && at.reader == ArmBlocks.A64 && at.target != at.end;
    }

    String labelOf(Block last) {
        String branch = last.reader.branchLabel(last);
        if (branch != null || !needsAtom(last)) {
            return branch != null ? branch : "other";
        }
        return last.effect == Effect.WAIT ? "wfx" : last.effect == Effect.START_TRANSACTION ? "tstart" : "isb";
    }

    void pass(Block at) {
        out.add(at, FlowBatch.NOT_TAKEN);
        address = at.end;
        block = at.following();
    }

    void take(Block at) {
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
        long reached = narrow(target);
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

    boolean hasAddress() {
        return hasAddress;
    }

    /** Of the last branch, while that lacks a target; else 0. */
    long afterBranch() {
        return afterBranch;
    }

    /** An address of the trace, as wide as the present context has them. */
    long narrow(long given) {
        return is64Bit ? given : given & 0xffffffffL;
    }

    /** Goes on at an address that the code does not lead to. */
    void restartAt(long start, boolean isStartThumb) {
        out.settle();
        returns.clear();
        address = start;
        afterBranch = 0;
        block = null;
        isThumb = isStartThumb;
        hasAddress = true;
    }

    /** Goes on after the last branch, although the trace has said that it was taken. */
    void doubtLastBranch(String detail) {
        out.gap(Gap.Cause.MISMATCH, address, out.codeAt(address), null, detail);
        restartAt(afterBranch, isThumb);
        isDoubtful = true;
    }

    /** Waits for the next address. */
    void dropAddress() {
        returns.clear();
        forgetBlock();
        hasAddress = false;
    }

    /** Execution leaves its path, for a handler or the start of a transaction. */
    void interrupt(long from) {
        out.settle();
        out.interrupt(from);
        expectJump();
    }

    void expectJump() {
        forgetBlock();
        mayJump = true;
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
    @Nullable
    Block arrive() {
        Block known = block;
        return known != null ? known : lookUp();
    }

    private @Nullable Block lookUp() {
        popReturn();
        if (!hasAddress || out.context() == null) {
            lose();
            return null;
        }
        address = narrow(address);
        out.arriveAt(address);
        Block found =
                out.codeAt(address).blockAt(address, is64Bit ? ArmBlocks.A64 : isThumb ? ArmBlocks.T32 : ArmBlocks.A32);
        if (found == null) {
            reportMissing(address);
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

    void popReturn() {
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

    void reportMissing(long at) {
        address = at;
        Code code = out.codeAt(at);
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
    void disagree(@Nullable Block at, String detail) {
        forgetBlock();
        if (!isDoubtful) {
            isDoubtful = true;
            long place = at == null ? address : at.last;
            out.gap(Gap.Cause.MISMATCH, place, out.codeAt(place), at, detail);
        }
    }
}
