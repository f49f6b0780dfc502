package dev.pugmark.trace.etm;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Gap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The elements that say how far execution went on in a straight line: exceptions, source addresses and Q elements. */
final class StraightRuns {
    /** The M profile's return address where one exception leads straight to the next. */
    private static final long TAIL_CHAIN = 0xfffffffeL;
    /** One element is followed through no more blocks than this. */
    private static final int MAX_BLOCKS = 1 << 14;

    private final Follower follower;
    private final Output out;
    private final List<Block> path = new ArrayList<>();

    StraightRuns(Follower follower, Output out) {
        this.follower = follower;
        this.out = out;
    }

    void exception(Element exception) {
        long returnAddress = follower.narrow(exception.value);
        boolean hasReturn = exception.hasAddress && returnAddress != TAIL_CHAIN;
        if (exception.flag && exception.hasAddress) {
            follower.target(exception.value, exception.isThumb);
        }
        follower.popReturn();
        Block last = null;
        if (follower.hasAddress() && hasReturn && Long.compareUnsigned(follower.address(), returnAddress) < 0) {
            last = runUpTo(returnAddress);
        } else if (follower.hasAddress()) {
            out.arriveAt(follower.address());
        } else if (hasReturn
                && follower.afterBranch() != 0
                && Long.compareUnsigned(follower.afterBranch(), returnAddress) < 0) {
            // Only a trace that disagrees with the code gets here. What is listed after the gap is what OpenCSD lists.
            follower.doubtLastBranch(
                    "an exception follows this branch with no target between them, so what is shown up to 0x"
                            + Long.toHexString(returnAddress) + " may not have run");
            runUpTo(returnAddress);
            follower.dropAddress();
        }
        if (out.listsRanges) {
            out.note("exception " + Long.toHexString(exception.count) + " ret="
                    + (hasReturn ? Long.toHexString(returnAddress) : "-"));
        }
        if (last != null && last.kind == BranchKind.FAR_CALL && out.isRunning()) {
            out.leaveTargetOpen();
            follower.expectJump();
        } else {
            follower.interrupt(hasReturn ? returnAddress : follower.address());
        }
    }

    /** Returns the last block, if all the code was there. */
    @Nullable
    Block runUpTo(long end) {
        boolean isWhole = findPath(end, Long.MAX_VALUE);
        Block crossed = null;
        for (Block step : path) {
            crossed = crossed == null && follower.needsAtom(step) ? step : crossed;
        }
        passPath();
        if (!isWhole && !path.isEmpty() && follower.arrive() != null) {
            follower.disagree(null, "the trace has an exception too far ahead of this");
            follower.dropAddress();
        } else if (isWhole && crossed != null) {
            follower.disagree(
                    crossed,
                    "the trace has no atom for this instruction before an exception at 0x" + Long.toHexString(end));
        }
        return isWhole ? path.getLast() : null;
    }

    /** The branch at an address was taken, and no other on the way to it. */
    void sourceAddress(long given, boolean isThumb) {
        if (out.context() == null) {
            return;
        }
        long source = follower.narrow(given);
        follower.popReturn();
        path.clear();
        if (!follower.hasAddress()
                || Long.compareUnsigned(follower.address(), source) > 0
                || !findPath(source + 1, Long.MAX_VALUE)) {
            if (follower.hasAddress()) {
                giveUpAt(path.isEmpty() ? follower.address() : path.getLast().end, source);
            }
            follower.restartAt(source, isThumb);
            if (!findPath(source + 1, Long.MAX_VALUE)) {
                return;
            }
        }
        Block last = path.removeLast();
        out.announceRange(last.end, true, follower.labelOf(last));
        path.forEach(follower::pass);
        if (last.kind == BranchKind.NONE || !follower.needsAtom(last)) {
            follower.pass(last);
        } else {
            follower.take(last);
        }
    }

    private void giveUpAt(long stuck, long source) {
        if (out.codeAt(stuck).whyMissing().isEmpty()) {
            follower.disagree(null, "the code does not lead to the branch at 0x" + Long.toHexString(source));
        } else {
            follower.reportMissing(stuck);
        }
    }

    /** Instructions that were only counted. Their path is known if no branch lies before the last of them. */
    void counted(Element q) {
        follower.popReturn();
        long next = follower.narrow(q.value);
        boolean isKnown = q.count > 0 && q.hasAddress && follower.hasAddress() && findPath(-1, q.count);
        for (int i = 0; isKnown && i < path.size(); i++) {
            Block step = path.get(i);
            boolean branches = step.kind != BranchKind.NONE && follower.needsAtom(step);
            isKnown = i < path.size() - 1 ? !branches : branches || step.end == next;
        }
        if (isKnown) {
            passPath();
            if (follower.address() != next) {
                out.leaveTargetOpen();
            }
        } else if ((follower.hasAddress() || out.isRunning()) && out.context() != null) {
            out.gap(
                    Gap.Cause.UNTRACED,
                    follower.address(),
                    out.codeAt(follower.address()),
                    null,
                    (q.count < 0 ? "some instructions" : Numbers.count(q.count, "instruction"))
                            + " ran by a path that the trace leaves out");
        }
        follower.dropAddress();
    }

    /** Gathers the blocks that lie in a row, until they reach an address or hold so many instructions. Nothing runs yet. */
    private boolean findPath(long end, long instructions) {
        path.clear();
        long left = instructions;
        for (Block at = follower.arrive(); at != null && path.size() < MAX_BLOCKS; ) {
            int count = 0;
            long reached = at.start;
            while (count < at.count && count < left && Long.compareUnsigned(reached, end) < 0) {
                reached += at.length(count++);
            }
            if (count == 0) {
                // The end has wrapped round.
                return false;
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
            out.announceRange(path.getLast().end, true, follower.labelOf(path.getLast()));
            path.forEach(follower::pass);
        }
    }
}
