package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads the instructions of one binary. Safe for use by many threads. */
public final class CodeReader {
    private static final int MAX_FUNCTION_SIZE = 1 << 18;
    /** Flows are kept for this many bytes of code. */
    private static final int MAX_CACHED_SIZE = 1 << 19;

    private static final int PLT_HEADER_SIZE = 32;
    private static final int PLT_SLOT_SIZE = 16;
    /** ELFv2 functions have a second entry, past the set-up of the TOC pointer. */
    private static final int LOCAL_ENTRY_OFFSET = 8;

    private final ElfFile elf;
    private final Architecture arch;
    private final LongUnaryOperator functionStart;
    private final InstructionSet instructions;
    /** All the sets that a call can be made in. */
    private final List<InstructionSet> callers;

    private final Map<Long, FunctionFlow> flows = new HashMap<>();
    private final Map<Long, PathRules> paths = new HashMap<>();
    private long cachedSize;
    private @Nullable FrameChain chain;

    /** {@code functionStart} gives the start of the function that holds an address, or -1. */
    public CodeReader(ElfFile elf, Architecture arch, LongUnaryOperator functionStart) {
        this.elf = elf;
        this.arch = arch;
        this.functionStart = functionStart;
        this.instructions = InstructionSet.of(arch.isa());
        callers = arch.isa() == Isa.A32 ? List.of(instructions, InstructionSet.of(Isa.T32)) : List.of(instructions);
    }

    /** The rule at an address of the function from {@code start} up to {@code end}, or null if it is not certain. */
    public synchronized @Nullable CodeRule ruleAt(long address, long start, long end) {
        CodeRule inClone = CloneCall.ruleAt(elf, arch, address);
        if (inClone != null) {
            return inClone;
        }
        // 32-bit Arm has data among its instructions, which only a path steps around.
        if (start < 0
                || address < start
                || address >= end
                || end - start > MAX_FUNCTION_SIZE
                || arch.isa() == Isa.A32) {
            return null;
        }
        FunctionFlow flow = flows.get(start);
        if (flow == null) {
            cachedSize += end - start;
            if (cachedSize > MAX_CACHED_SIZE) {
                flows.clear();
                cachedSize = end - start;
            }
            flow = new FunctionFlow(arch, instructions, codeAt(start, end), target -> isInside(start + target));
            flows.put(start, flow);
        }
        return flow.ruleAt((int) (address - start));
    }

    /**
     * The rule that one path through the code gives, for where {@link #ruleAt} has none. The function's bounds may be
     * -1. With {@code isInCall}, the address is the last byte of a call that has not returned. A back chain needs none.
     */
    public synchronized @Nullable CodeRule ruleAlongPath(
            long address, boolean isInCall, long start, long end, Supplier<References> references) {
        for (Segment segment : elf.segments()) {
            if (segment.holds(address) && arch.chains().getFirst().kind() == FrameChain.Kind.FRAME_POINTER) {
                Rule rule = paths.computeIfAbsent(
                                segment.address(), _ -> new PathRules(arch, elf, segment, functionStart))
                        .ruleAt(address, isInCall, start, end, references);
                return rule == null ? null : new CodeRule(rule, false, null);
            }
        }
        return null;
    }

    private boolean isInside(long address) {
        long start = functionStart.applyAsLong(address);
        boolean isLocalEntry = address == start + LOCAL_ENTRY_OFFSET && arch.linkRegister() >= 0;
        return start >= 0 && start != address && !isLocalEntry;
    }

    /** The rule in a procedure linkage table, whose stubs have no symbols. */
    public synchronized @Nullable CodeRule ruleInPlt(long address, Section plt) {
        if (arch.isa() == Isa.A32) {
            return null;
        }
        boolean isLazyHeader = plt.name().equals(".plt") && address - plt.address() < PLT_HEADER_SIZE;
        CodeRule inHeader = isLazyHeader ? runStub(plt.address(), address, true) : null;
        if (inHeader != null) {
            return inHeader;
        }
        boolean stubsPush =
                arch.linkRegister() == Architecture.NO_REGISTER && plt.name().equals(".plt");
        return runStub(stubsPush ? address - (address - plt.address()) % PLT_SLOT_SIZE : address, address, false);
    }

    /** Runs straight through from {@code start}: a lazy stub's first jump leads to the instruction after it. */
    private @Nullable CodeRule runStub(long start, long address, boolean isHeader) {
        Bytes code = codeAt(start, start + 2L * PLT_HEADER_SIZE);
        FrameState state = new FrameState(arch);
        if (isHeader
                && arch.linkRegister() == Architecture.NO_REGISTER
                && (code.u16(0) == 0x35ff || code.u16(0) == 0xb3ff)) {
            // The header starts with "push GOT+8": the stub has pushed its index already.
            state.set(arch.stackPointer(), Values.plus(state.get(arch.stackPointer()), -arch.wordSize()));
        }
        int at = 0;
        while (start + at < address) {
            Effect effect = instructions.executeOrStop(code, at, state);
            if (effect.length() == 0 || (isHeader && effect.kind() == Effect.Kind.INDIRECT_JUMP)) {
                return null;
            }
            at += effect.length();
        }
        return state.rule();
    }

    /** Whether a call instruction ends at this address. */
    public synchronized boolean followsCall(long address) {
        for (InstructionSet set : callers) {
            for (int length : set.callLengths()) {
                Bytes code =
                        elf.contentAt(address - length).withOrder(arch.isa().codeOrder(elf.order()));
                Effect effect = set.executeOrStop(code, 0, new FrameState(arch));
                if (effect.kind() == Effect.Kind.CALL && effect.length() == length) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Whether the instructions from {@code start} up to {@code end} hold a direct call of a wanted address. */
    public synchronized boolean calls(long start, long end, LongPredicate isWanted) {
        Bytes code = elf.contentAt(start);
        for (int at = 0; at < Math.min(end - start, code.length()); ) {
            Effect effect = instructions.executeOrStop(code, at, new FrameState(arch));
            if (effect.length() == 0) {
                return false;
            }
            if (effect.kind() == Effect.Kind.CALL
                    && effect.distance() != 0
                    && isWanted.test(start + at + effect.distance())) {
                return true;
            }
            at += effect.length();
        }
        return false;
    }

    /**
     * The layout of this binary's frame chain. Where there are several and nothing in the file tells (s390x's packed
     * stack), it is the one that most of a sample of its code is seen to store.
     */
    public synchronized FrameChain chain() {
        if (chain == null) {
            chain = arch.chains().size() == 1 ? arch.chains().getFirst() : commonestChain();
        }
        return chain;
    }

    private FrameChain commonestChain() {
        Section text = elf.sectionWithContent(".text");
        long start = text == null ? elf.entry() : text.address();
        Bytes code = codeAt(start, start + (text == null ? MAX_CACHED_SIZE : Math.min(text.size(), MAX_CACHED_SIZE)));
        int[] votes = new int[arch.chains().size()];
        FrameState state = new FrameState(arch);
        int at = 0;
        while (code.contains(at, 8)) {
            Effect effect = instructions.execute(code, at, state);
            at += Math.max(2, effect.length());
            if (effect.kind() == Effect.Kind.RETURN || effect.kind() == Effect.Kind.JUMP) {
                state = new FrameState(arch);
            } else if (effect.kind() == Effect.Kind.CALL) {
                for (int i = 0; i < votes.length; i++) {
                    long link = Values.plus(
                            state.get(arch.stackPointer()), arch.chains().get(i).linkOffset());
                    votes[i] += state.load(link) == Values.atEntry(arch.stackPointer()) ? 1 : 0;
                }
            }
        }
        int best = 0;
        for (int i = 1; i < votes.length; i++) {
            best = votes[i] > votes[best] ? i : best;
        }
        return arch.chains().get(best);
    }

    private Bytes codeAt(long start, long end) {
        Bytes rest = elf.contentAt(start);
        return rest.slice(0, Math.min(rest.length(), end - start));
    }
}
