package dev.pugmark.trace.etm;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Gap;

/** The elements that only ETMv3 and PTM have: single instructions, waypoints, and exceptions without a return address. */
final class Etm3Runs {
    private final Follower follower;
    private final StraightRuns runs;
    private final Output out;
    private final boolean tracesEachInstruction;

    /** How many instructions of the follower's block have run. They are written when the block is whole, or left. */
    private int done;

    /** The cycles that ETMv3 has counted since the last block was written. They come before their instructions. */
    private long cycles;

    /** Whether the last instruction was a system call, so that the next exception interrupts nothing. */
    private boolean hasCalled;

    Etm3Runs(Follower follower, StraightRuns runs, Output out, Etm3Config config) {
        this.follower = follower;
        this.runs = runs;
        this.out = out;
        tracesEachInstruction = !config.isPtm();
    }

    /** Sees each element first. False if the rest of the decoder has to take it. */
    boolean take(Element element) {
        if (element.kind == Packet.INSTRUCTIONS) {
            for (int i = 0; i < element.atoms; i++) {
                step((element.bits >> i & 1) != 0);
            }
            return true;
        } else if (element.kind == Packet.CYCLE_COUNT && tracesEachInstruction && out.isRunning()) {
            cycles += element.value;
            return true;
        }
        leaveBlock();
        switch (element.kind) {
            case WAYPOINT -> runThrough(element.value);
            case EXCEPTION -> exception(element.count);
            case FOREIGN_ADDRESS -> enterForeignCode(element);
            default -> {
                hasCalled &= element.kind != Packet.ADDRESS && element.kind != Packet.ATOMS;
                return false;
            }
        }
        return true;
    }

    private void step(boolean hasPassed) {
        Block at = follower.arrive();
        hasCalled = false;
        if (at == null) {
            return;
        }
        out.useAtom();
        if (++done < at.count) {
            // Only listings show whether an instruction that is no branch passed its condition.
            if (out.listsRanges || out.noted != null) {
                Block single = at.prefix(1);
                out.announceRange(single.end, hasPassed, follower.labelOf(single));
                leaveBlock();
            }
            return;
        }
        done = 0;
        out.announceRange(at.end, hasPassed, out.listsRanges ? follower.labelOf(at) : "");
        if (at.kind != BranchKind.NONE && at.kind != BranchKind.FAR_CALL && hasPassed) {
            follower.take(at);
        } else {
            follower.pass(at);
            if (at.kind == BranchKind.FAR_CALL && hasPassed) {
                call();
            }
        }
        stampCycles();
    }

    private void leaveBlock() {
        Block at = done == 0 ? null : follower.arrive();
        if (at != null) {
            follower.pass(at.prefix(done));
        }
        done = 0;
        stampCycles();
    }

    private void stampCycles() {
        if (cycles != 0) {
            out.addCycles(cycles);
            cycles = 0;
        }
    }

    private void runThrough(long last) {
        follower.popReturn();
        hasCalled = false;
        if (!follower.hasAddress()) {
            return;
        } else if (follower.address() > last) {
            follower.disagree(null, "the code leads here, but the trace goes on up to 0x" + Long.toHexString(last));
            follower.dropAddress();
            return;
        }
        Block reached = runs.runUpTo(last + 1);
        if (reached != null && reached.kind == BranchKind.FAR_CALL && out.isRunning()) {
            call();
        }
    }

    private void call() {
        hasCalled = true;
        out.leaveTargetOpen();
        follower.expectJump();
    }

    private void exception(long number) {
        follower.popReturn();
        if (out.listsRanges) {
            out.note("exception " + Long.toHexString(number) + " ret="
                    + (follower.hasAddress() ? Long.toHexString(follower.address()) : "-"));
        }
        if (!hasCalled) {
            follower.interrupt(follower.address());
        }
        hasCalled = false;
    }

    private void enterForeignCode(Element target) {
        if (target.context != null && !target.repeatsContext) {
            follower.context(target.context);
        }
        if (follower.hasAddress() || out.isRunning() || target.context != null) {
            out.arriveAt(target.value);
            out.gap(Gap.Cause.UNTRACED, target.value, null, null, target.problem);
        }
        follower.forget();
    }
}
