package dev.pugmark.trace.pt;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.CodeSpace;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.X86Blocks;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A place in the code, and the steps from it that need no packet. */
@SuppressWarnings("ReferenceEquality") // A new space only empties a cache.
final class CodeCursor {
    private static final int RECENT_CODE = 4;

    long address;
    /** The block at {@link #address}, if it has been looked up. */
    @Nullable
    Block block;

    /** The {@link PathGraph}'s node at {@link #address}, if that has been looked up. */
    int node;

    final Returns returns = new Returns();

    private final Output out;
    private final @Nullable Code[] recent = new Code[RECENT_CODE];
    private int recentCount;
    private @Nullable CodeSpace space;
    private X86Blocks mode = X86Blocks.BITS_64;

    CodeCursor(Output out) {
        this.out = out;
    }

    void moveTo(long target) {
        address = target;
        block = null;
        node = PathGraph.UNKNOWN;
    }

    void setMode(X86Blocks newMode) {
        if (newMode != mode) {
            mode = newMode;
            forgetNodes();
        }
        block = null;
    }

    X86Blocks mode() {
        return mode;
    }

    void forgetNodes() {
        node = PathGraph.UNKNOWN;
        Arrays.fill(returns.sites, PathGraph.UNKNOWN);
    }

    /** Null if there is no code here. */
    @Nullable
    Block block() {
        Block known = block;
        if (known == null) {
            known = code().blockAt(address, mode);
            block = known;
        }
        return known;
    }

    Code code() {
        Code last = recent[0];
        return last != null && space == out.code() && last.contains(address) ? last : otherCode();
    }

    private Code otherCode() {
        if (space != out.code()) {
            space = out.code();
            recentCount = 0;
        }
        for (int i = 1; i < recentCount; i++) {
            Code code = requireNonNull(recent[i]);
            if (code.contains(address)) {
                recent[i] = recent[0];
                recent[0] = code;
                return code;
            }
        }
        Code code = out.code().at(address);
        recentCount = Math.min(recentCount + 1, RECENT_CODE);
        System.arraycopy(recent, 0, recent, 1, RECENT_CODE - 1);
        recent[0] = code;
        return code;
    }

    /** Whether the way on from a block is known without a packet. */
    static boolean isSilent(Block at) {
        return at.kind == BranchKind.CALL || at.kind == BranchKind.JUMP || at.kind == BranchKind.NONE;
    }

    /** Executes a block that {@link #isSilent}, or the decided one that ends in a conditional branch. */
    void pass(Block at, boolean branches) {
        node = PathGraph.UNKNOWN;
        if (branches) {
            out.batch.add(at, at.target);
            address = at.target;
            block = at.taken();
        } else {
            out.batch.add(at, FlowBatch.NOT_TAKEN);
            address = at.end;
            block = at.following();
        }
    }

    void passSilent(Block at) {
        if (at.isNearCall()) {
            returns.push(at.end);
        }
        pass(at, at.kind != BranchKind.NONE);
    }

    /** Executes the instructions of a block that come before one of them. */
    void passPart(Block at, int instructions) {
        if (instructions > 0) {
            Block part = at.prefix(instructions);
            out.batch.add(part, FlowBatch.NOT_TAKEN);
            moveTo(part.end);
        }
    }
}
