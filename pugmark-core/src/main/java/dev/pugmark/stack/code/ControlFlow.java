package dev.pugmark.stack.code;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.X86Decoder;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Where control can go in one x86-64 binary, by link-time address. Safe for use by many threads. */
public final class ControlFlow {
    /** As the target of a call that does not hold one. */
    public static final long INDIRECT = -1;

    private static final int CALL_SIZE = 5;
    private static final int MAX_FUNCTION_SIZE = 1 << 18;

    /** Where control is after an instruction. */
    public enum Where {
        /** At the address. */
        AT,
        /** In a call that returns to the address. */
        IN_CALL,
        /** Back in the caller. */
        RETURNED
    }

    public record Step(Where where, long address) {}

    private final ElfFile elf;
    private final X86Decoder decoder = new X86Decoder(64);
    private @Nullable References references;

    public ControlFlow(ElfFile elf) {
        this.elf = elf;
    }

    public static boolean reads(Architecture arch) {
        return arch.isa() == Isa.X86_64;
    }

    /** Where control can be after up to {@code instructions} of one function from {@code start} on, nearest first. */
    public synchronized List<Step> stepsFrom(long start, int instructions) {
        List<Step> steps = new ArrayList<>();
        LongList reached = new LongArrayList(new long[] {start});
        LongSet seen = new LongOpenHashSet(reached);
        for (int i = 0; i < Math.min(instructions, reached.size()); i++) {
            long address = reached.getLong(i);
            int length = decode(address);
            BranchKind kind = length == 0 ? BranchKind.FAR_JUMP : decoder.branchKind();
            if (i > 0) {
                steps.add(new Step(Where.AT, address));
            }
            if (kind == BranchKind.RETURN || isCall(kind)) {
                steps.add(new Step(isCall(kind) ? Where.IN_CALL : Where.RETURNED, address + length));
            }
            boolean goesOn = kind == BranchKind.NONE || kind == BranchKind.CONDITIONAL || isCall(kind);
            if (goesOn && seen.add(address + length)) {
                reached.add(address + length);
            }
            if (kind.isDirect() && !isCall(kind) && seen.add(decoder.branchTarget(address))) {
                reached.add(decoder.branchTarget(address));
            }
        }
        for (int i = instructions; i < reached.size(); i++) {
            steps.add(new Step(Where.AT, reached.getLong(i)));
        }
        return steps;
    }

    /** The target of the call that ends at this address, or {@link #INDIRECT}. */
    public synchronized long targetOfCallBefore(long address) {
        boolean isDirect = decode(address - CALL_SIZE) == CALL_SIZE && decoder.branchKind() == BranchKind.CALL;
        return isDirect && elf.loads(decoder.branchTarget(address - CALL_SIZE))
                ? decoder.branchTarget(address - CALL_SIZE)
                : INDIRECT;
    }

    /** Where a function jumps to outside itself; {@link #INDIRECT} stands for any place. */
    public synchronized LongSet jumpsOut(long start, long end) {
        LongSet targets = new LongOpenHashSet();
        for (long address = start; address < end; ) {
            int length = decode(address);
            if (length == 0 || end - start > MAX_FUNCTION_SIZE) {
                return LongSet.of(INDIRECT);
            }
            BranchKind kind = decoder.branchKind();
            long target = kind.isDirect() ? decoder.branchTarget(address) : INDIRECT;
            boolean jumps = kind == BranchKind.INDIRECT_JUMP || (kind.isDirect() && !isCall(kind));
            if (jumps && (target < start || target >= end)) {
                targets.add(target);
            }
            address += length;
        }
        return targets;
    }

    /** The addresses after those calls of a function whose target is wanted. */
    public synchronized LongList returnsIn(long start, long end, LongPredicate isWanted) {
        LongList returns = new LongArrayList();
        for (long address = start; address < Math.min(end, start + MAX_FUNCTION_SIZE); ) {
            int length = decode(address);
            if (length == 0) {
                break;
            }
            BranchKind kind = decoder.branchKind();
            if (isCall(kind) && isWanted.test(kind.isDirect() ? decoder.branchTarget(address) : INDIRECT)) {
                returns.add(address + length);
            }
            address += length;
        }
        return returns;
    }

    public synchronized References references() {
        if (references == null) {
            references = new References(elf);
        }
        return references;
    }

    private int decode(long address) {
        return decoder.decode(elf.contentAt(address), 0);
    }

    private static boolean isCall(BranchKind kind) {
        return kind == BranchKind.CALL || kind == BranchKind.INDIRECT_CALL;
    }
}
