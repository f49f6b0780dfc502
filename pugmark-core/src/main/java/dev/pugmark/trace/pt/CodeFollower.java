package dev.pugmark.trace.pt;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Image;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Block.Effect;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.X86Blocks;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Walks the code as the packets direct. After a gap it waits for the next packet that gives an address. */
final class CodeFollower implements Follower {
    /** Silent blocks in a row before the search for a loop starts. */
    private static final int FIRST_LOOP_CHECK = 8;

    private final Output out;
    private final PtConfig config;
    private final CodeCursor cursor;
    private final PathWalker paths;
    private final PathGraphs graphs;
    /** Those that the present gap has been reported for. It goes on while the flow stays in them. */
    private final Set<Image> missingImages = new HashSet<>();

    private X86Blocks nextMode = X86Blocks.BITS_64;
    private boolean isRunning;
    private boolean hadGap;
    private boolean awaitsTip;
    private boolean hasDeferredTips;
    private boolean hasSkippedBits;
    /** The return address of a call that left the traced code. */
    private long untracedReturn;

    /** The writes to CR3 ahead of the cursor that a PIP has told of. Those did not stop tracing. */
    private int toldSwitches;

    private int silentBlocks;
    private @Nullable Block loopMark;

    CodeFollower(Output out, PtConfig config, boolean onlyCounts, PathGraphs graphs) {
        this.out = out;
        this.config = config;
        this.graphs = graphs;
        cursor = new CodeCursor(out);
        paths = new PathWalker(cursor, out, onlyCounts);
    }

    @Override
    public void beginBatch() {
        paths.use(graphs.ofThisThread());
    }

    @Override
    public int branches(long bits, int count) {
        if (out.needsStamp() && isRunning && (paths.isAtDecision() || reachDecision(Packet.TNT_8) != null)) {
            out.stamp();
        }
        toldSwitches = 0;
        int left = count;
        while (isRunning && (left = paths.takeBits(bits, left)) > 0) {
            if (out.batch.isFull() || !takeBit((bits >>> (left - 1) & 1) != 0)) {
                return left;
            }
            left--;
        }
        hasSkippedBits = !isRunning;
        return 0;
    }

    /** What takes plain packets straight from the trace; null if the next one may need more than that. */
    @Nullable
    PathWalker walker() {
        // The next TNT or TIP must clear toldSwitches, which the walker does not know of.
        return isRunning && !awaitsTip && toldSwitches == 0 && !out.needsStamp() && nextMode == cursor.mode()
                ? paths
                : null;
    }

    /** False if a TIP is needed first. */
    private boolean takeBit(boolean isTaken) {
        Block at = reachDecision(Packet.TNT_8);
        if (at == null) {
            return true;
        } else if (at.kind == BranchKind.RETURN) {
            compressedReturn(at, isTaken);
        } else if (at.kind == BranchKind.CONDITIONAL) {
            out.useBit();
            cursor.pass(at, isTaken);
        } else {
            awaitsTip = true;
        }
        return !awaitsTip;
    }

    private void compressedReturn(Block at, boolean isTaken) {
        long target = cursor.returns.top();
        if (!isTaken) {
            mismatch(at, "a TIP or a taken TNT bit", "a TNT bit that is not taken");
        } else if (target == 0 && hadGap) {
            cursor.passPart(at, at.count - 1);
            fail(new Gap(
                    Gap.Cause.UNSEEN_CALL,
                    out.offset(),
                    at.last,
                    at.code,
                    at,
                    "the call that it returns from was not decoded"));
        } else if (target == 0) {
            mismatch(at, "a TIP, as no call is open", "a TNT");
        } else {
            cursor.returns.pop();
            out.useBit();
            out.batch.add(at, target);
            cursor.moveTo(target);
        }
    }

    @Override
    public void jump(long target) {
        hasDeferredTips |= awaitsTip;
        awaitsTip = false;
        Block at = isRunning ? reachDecision(Packet.TIP) : null;
        if (at != null && at.kind == BranchKind.CONDITIONAL) {
            mismatch(at, "a TNT", "a TIP to 0x" + Long.toHexString(target));
        }
        if (at == null || !isRunning) {
            // A deferred TIP stands after bits that ran after it, so its target is no certain place to go on from.
            if (!hasDeferredTips || !hasSkippedBits) {
                enable(target);
            }
            return;
        }
        out.stamp();
        if (at.kind == BranchKind.INDIRECT_CALL) {
            cursor.returns.push(at.end);
        } else if (at.kind == BranchKind.RETURN) {
            cursor.returns.pop();
        }
        out.useTarget();
        out.batch.add(at, target);
        land(target);
    }

    /** The TNT at an offset, which {@link #awaitsTip}, is followed by something else. */
    void missDeferredTip(long offset) {
        awaitsTip = false;
        mismatch(requireNonNull(cursor.block), "a TIP", "a TNT", offset);
    }

    @Override
    public void enable(long address) {
        if (address == untracedReturn && address == cursor.returns.top()) {
            cursor.returns.pop();
        }
        untracedReturn = 0;
        begin(Mark.BEGIN, address);
    }

    @Override
    public void disable(long target) {
        for (Block at = startWalk(); at != null; at = walkOn(at, Packet.TIP_PGD)) {
            if (!CodeCursor.isSilent(at) || leavesTrace(at, target)) {
                out.stamp();
                out.useTarget();
                noteUntracedBranch(at, target);
                boolean branches =
                        at.kind != BranchKind.NONE && (at.kind != BranchKind.CONDITIONAL || target != at.end);
                out.batch.add(at, !branches ? FlowBatch.NOT_TAKEN : target == 0 ? FlowBatch.UNKNOWN : target);
                out.mark(Mark.END, 0, 0);
                break;
            }
        }
        isRunning = false;
    }

    private boolean leavesTrace(Block at, long target) {
        if (at.kind == BranchKind.NONE) {
            return at.effect == Effect.SWITCH_PAGE_TABLES && toldSwitches-- <= 0 && (target == 0 || target == at.end);
        }
        // By erratum SKL014 a direct branch out of the filtered range may not give its target.
        return target == 0
                ? !config.filters().isEmpty() && config.filtersOut(out.code().at(at.target), at.target)
                : at.target == target;
    }

    private void noteUntracedBranch(Block at, long target) {
        if (at.isNearCall()) {
            cursor.returns.push(at.end);
            untracedReturn = at.end;
        } else if (at.kind == BranchKind.RETURN && target == cursor.returns.top()) {
            cursor.returns.pop();
        }
    }

    @Override
    public void interrupt(long from, long to, boolean disables) {
        if (!isRunning || !reach(from, Packet.FUP)) {
            if (!disables) {
                enable(to);
            }
            return;
        }
        Block next = disables && config.has(Erratum.FUP_AT_VM_ENTRY) ? cursor.block() : null;
        if (next != null && next.count == 1 && next.effect == Effect.ENTER_GUEST) {
            disable(to);
            return;
        }
        out.mark(disables ? Mark.INTERRUPTED_END : Mark.INTERRUPT, from, to);
        isRunning = !disables;
        land(to);
    }

    /** By erratum BDM64, the last branch can have led anywhere: the abort then follows it directly. */
    void distrustLastBranch(long abortedAt) {
        if (isRunning && find(block -> block.indexOf(abortedAt) >= 0) == null) {
            cursor.moveTo(abortedAt);
        }
    }

    @Override
    public void arrive(long address, Packet reason) {
        if (isRunning) {
            reach(address, reason);
        }
        if (isRunning) {
            cursor.setMode(nextMode);
        } else if (reason != Packet.PSB) {
            begin(Mark.BEGIN, address);
        }
    }

    @Override
    public void synchronize(long address, boolean isFirst) {
        if (!isRunning) {
            begin(isFirst ? Mark.SYNC : Mark.BEGIN, address);
        }
        out.stamp();
        out.flushPackets();
    }

    @Override
    public long findWrite() {
        Block writer = isRunning ? find(block -> block.effect == Effect.WRITE_TO_TRACE) : null;
        if (writer == null) {
            return 0;
        }
        reach(writer.start, Packet.PTW);
        out.stamp();
        cursor.passSilent(writer);
        return writer.last;
    }

    @Override
    public void setMode(X86Blocks mode) {
        nextMode = mode;
    }

    @Override
    public void pageTables(boolean wereSwitched) {
        toldSwitches += wereSwitched ? 1 : 0;
    }

    @Override
    public void forget() {
        hadGap = true;
        isRunning = false;
        awaitsTip = false;
        cursor.returns.count = 0;
    }

    @Override
    public boolean isRunning() {
        return isRunning;
    }

    @Override
    public boolean awaitsTip() {
        return awaitsTip;
    }

    private void begin(Mark kind, long address) {
        if (!missingImages.isEmpty()) {
            out.stamp();
            cursor.moveTo(address);
            if (!cursor.code().whyMissing().isEmpty()
                    && missingImages.contains(cursor.code().image())) {
                return;
            }
            if (cursor.code().whyMissing().isEmpty()) {
                missingImages.clear();
            }
        }
        out.mark(kind, address, out.offset());
        isRunning = true;
        hasSkippedBits = false;
        land(address);
    }

    private void land(long address) {
        toldSwitches = 0;
        cursor.setMode(nextMode);
        cursor.moveTo(address);
    }

    /** Runs up to the next block that needs a packet; null after a gap. */
    private @Nullable Block reachDecision(Packet found) {
        Block at = startWalk();
        while (at != null && CodeCursor.isSilent(at)) {
            at = walkOn(at, found);
        }
        return at;
    }

    /** Runs up to an instruction, which no packet may be needed for. False after a gap. */
    private boolean reach(long address, Packet found) {
        silentBlocks = 0;
        loopMark = null;
        // The instruction itself may have no code: fetching it can be what faulted.
        while (cursor.address != address) {
            Block at = blockOrGap();
            int index = at == null ? -1 : at.indexOf(address);
            if (at == null || (index < 0 && CodeCursor.isSilent(at) && isInLoop(at, found))) {
                return false;
            } else if (index >= 0) {
                cursor.passPart(at, index);
            } else if (CodeCursor.isSilent(at)) {
                cursor.passSilent(at);
            } else {
                mismatch(
                        at,
                        at.kind == BranchKind.CONDITIONAL ? "a TNT" : "a TIP",
                        "a " + found.title() + " at 0x" + Long.toHexString(address));
                return false;
            }
        }
        return true;
    }

    /** Looks for a block among those that need no packet, and executes nothing. */
    private @Nullable Block find(Predicate<Block> wanted) {
        long start = cursor.address;
        Set<Block> seen = new HashSet<>();
        Block at = cursor.block();
        while (at != null && !wanted.test(at)) {
            cursor.moveTo(at.kind == BranchKind.NONE ? at.end : at.target);
            at = CodeCursor.isSilent(at) && seen.add(at) ? cursor.block() : null;
        }
        cursor.moveTo(start);
        return at;
    }

    private @Nullable Block startWalk() {
        silentBlocks = 0;
        return isRunning ? blockOrGap() : null;
    }

    private @Nullable Block walkOn(Block at, Packet found) {
        if (isInLoop(at, found)) {
            return null;
        }
        cursor.passSilent(at);
        return blockOrGap();
    }

    private boolean isInLoop(Block at, Packet found) {
        return ++silentBlocks >= FIRST_LOOP_CHECK && checkForLoop(at, found);
    }

    /** Brent's method: the block at each power of two is remembered, and a loop comes back to it. */
    private boolean checkForLoop(Block at, Packet found) {
        if (Integer.bitCount(silentBlocks) == 1) {
            loopMark = at;
        } else if (loopMark != null && at.start == loopMark.start) {
            mismatch(at, "an interrupt, as this loop has no way out", "a " + found.title());
            return true;
        }
        return false;
    }

    private @Nullable Block blockOrGap() {
        Block at = cursor.block();
        if (at == null) {
            reportMissingCode();
        }
        return at;
    }

    private void reportMissingCode() {
        Code code = cursor.code();
        boolean isThere = code.whyMissing().isEmpty();
        if (!isThere) {
            missingImages.add(code.image());
        }
        fail(new Gap(
                isThere ? Gap.Cause.MISMATCH : Gap.Cause.NO_CODE,
                out.offset(),
                cursor.address,
                code,
                null,
                isThere ? "the bytes there are no whole instruction" : code.whyMissing()));
    }

    private void mismatch(Block at, String expected, String found) {
        mismatch(at, expected, found, out.offset());
    }

    private void mismatch(Block at, String expected, String found, long offset) {
        cursor.passPart(at, at.count - 1);
        fail(new Gap(Gap.Cause.MISMATCH, offset, at.last, at.code, at, "expected " + expected + ", found " + found));
    }

    private void fail(Gap gap) {
        out.gap(gap);
        forget();
    }
}
