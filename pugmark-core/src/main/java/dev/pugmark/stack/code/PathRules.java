package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import java.util.Collections;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The rules of one segment that {@link PathSearch} finds. Not safe for use by several threads. */
final class PathRules {
    /** How far before an address the start of a function without a symbol is looked for. */
    private static final int FARTHEST_ENTRY = 1 << 13;

    private static final int LONGEST_PROLOGUE = 48;
    private static final int ENTRIES_TRIED = 4;

    private final Architecture arch;
    private final Bytes code;
    private final long base;
    private final LongUnaryOperator functionStart;

    private final Lazy<ArmMode> modes;

    PathRules(Architecture arch, ElfFile elf, Segment segment, LongUnaryOperator functionStart) {
        Bytes code = elf.content(segment);
        long base = segment.address();
        modes = Lazy.kept(() -> new ArmMode(elf));
        this.arch = arch;
        // Thumb finds its literals by the alignment of the address, so offsets must have the same.
        int skipped = (int) Math.min(-base & 3, code.length());
        this.code = code.slice(skipped).withOrder(arch.isa().codeOrder(code.order()));
        this.base = base + skipped;
        this.functionStart = functionStart;
    }

    /** See {@link CodeReader#ruleAlongPath}. */
    @Nullable
    Rule ruleAt(long address, boolean isInCall, long start, long end, Supplier<References> references) {
        int at = (int) (address - base) + (isInCall ? 1 : 0);
        if (!code.contains(at, 0)) {
            return null;
        }
        int entry = start < base ? -1 : (int) (start - base);
        InstructionSet instructions = InstructionSet.of(
                isaAt(at, isInCall, entry, entry < 0 ? code.length() : (int) Math.min(end - base, code.length())));
        // Elsewhere a function with a known entry comes here only if its flow from there makes no sense.
        PathState state =
                entry >= 0 && arch.isa() == Isa.A32 ? search(instructions).fromEntry(entry, at) : null;
        if (state != null) {
            return ruleSinceEntry(instructions, state, at);
        }
        Rule forward = search(instructions).toReturn(at, isInCall);
        if (entry >= 0) {
            return forward;
        } else if (arch.linkRegister() < 0) {
            return forward != null ? forward : fromReference(instructions, at, references.get());
        }
        // What follows a call may be unrelated code, but the link register was surely saved before it.
        return forward != null && !isInCall ? forward : fromPrologue(instructions, at, forward);
    }

    /**
     * Goes back to the instructions that save the link register. Data can look like one, so it takes the nearest that
     * agrees with the way {@code forward}, and else the nearest of all.
     */
    private @Nullable Rule fromPrologue(InstructionSet instructions, int at, @Nullable Rule forward) {
        int step = Collections.min(instructions.callLengths());
        int tried = 0;
        Rule nearest = null;
        for (int place = at - step; place >= Math.max(0, at - FARTHEST_ENTRY) && tried < ENTRIES_TRIED; place -= step) {
            PathState state = new PathState(arch);
            instructions.executeOrStop(code, place, state);
            int entry = state.hasStoredLink() && !instructions.isLiteral(code, place & -4)
                    ? startOfFrame(instructions, place, step)
                    : -1;
            Rule rule = entry < 0 ? null : fromEntry(instructions, entry, at);
            tried += entry < 0 ? 0 : 1;
            if (rule != null && entry != place && !(isAligned(rule) && isLinkOnTop(rule))) {
                rule = fromEntry(instructions, place, at);
            }
            if (rule != null && isAligned(rule)) {
                if (forward == null || forward.cfa().equals(rule.cfa())) {
                    return rule;
                }
                nearest = nearest != null ? nearest : rule;
            }
        }
        return nearest != null ? nearest : forward;
    }

    /** On 32-bit Arm only four arguments can lie above it. More comes from literals that look like instructions. */
    private boolean isLinkOnTop(Rule rule) {
        return arch.isa() != Isa.A32
                || rule.returnAddress().base() != RegisterRule.CFA
                || rule.returnAddress().offset() >= -5 * Integer.BYTES;
    }

    /** A start that is wrong shows in the frame's size, since the ABI has the stack aligned at each call. */
    private boolean isAligned(Rule rule) {
        return rule.cfa().base() != arch.stackPointer() || rule.cfa().offset() % (arch.isa() == Isa.A32 ? 8 : 16) == 0;
    }

    /** The first instruction that lowers the stack pointer, of those that run straight to {@code save}; or -1. */
    private int startOfFrame(InstructionSet instructions, int save, int step) {
        for (int start = Math.max(0, save - LONGEST_PROLOGUE); start <= save; start += step) {
            PathState state = new PathState(arch);
            int at = start;
            while (at <= save) {
                Effect effect = instructions.executeOrStop(code, at, state);
                if (effect.kind() != Effect.Kind.NEXT
                        || !state.hasLoweredStack()
                        || state.hasStoredLink() != (at == save)) {
                    break;
                } else if (at == save) {
                    return start;
                }
                at += effect.length();
            }
        }
        return -1;
    }

    private @Nullable Rule fromEntry(InstructionSet instructions, int entry, int at) {
        PathState state = search(instructions).fromEntry(entry, at);
        return state == null ? null : ruleSinceEntry(instructions, state, at);
    }

    /** Other paths may have lowered the stack pointer further. If so, the way out restores it from the frame's base. */
    private @Nullable Rule ruleSinceEntry(InstructionSet instructions, PathState state, int at) {
        int frameBase = instructions.frameBase(arch);
        if (Values.isBasedOn(state.get(frameBase), arch.stackPointer())) {
            Rule forward = search(instructions).toReturn(at, false);
            if (forward != null && forward.cfa().base() == frameBase) {
                state.forget(arch.stackPointer());
                return forward.cfa().kind() == RegisterRule.Kind.VALUE ? forward : state.ruleSinceEntry(frameBase);
            }
        }
        return state.ruleSinceEntry(frameBase);
    }

    private Isa isaAt(int at, boolean isInCall, int entry, int end) {
        if (arch.isa() != Isa.A32) {
            return arch.isa();
        }
        Isa declared = entry < 0 ? null : modes.get().ofFunction(base + entry);
        if (declared != null) {
            return declared;
        }
        if (isInCall && at % 4 == 0 && at >= 4) {
            int word = code.i32(at - 4);
            boolean isThumbCall = (word & 0xe800f800) == 0xe800f000 || (word >>> 16 & 0xff87) == 0x4780;
            boolean isA32Call = word >>> 24 == 0xeb || word >>> 25 == 0x7d || word >>> 4 == 0xe12fff3;
            if (isThumbCall != isA32Call) {
                return isThumbCall ? Isa.T32 : Isa.A32;
            }
            return ArmMode.at(code, at, Math.max(0, entry), at);
        }
        return ArmMode.at(code, at, entry, end);
    }

    private @Nullable Rule fromReference(InstructionSet instructions, int at, References references) {
        long entry = at;
        for (int tried = 0; tried < ENTRIES_TRIED; tried++) {
            entry = references.entryBefore(base + entry - 1) - base;
            if (entry < Math.max(0, at - FARTHEST_ENTRY)) {
                break;
            }
            Rule rule = fromEntry(instructions, (int) entry, at);
            if (rule != null && isAligned(rule)) {
                return rule;
            }
        }
        return null;
    }

    private PathSearch search(InstructionSet instructions) {
        return new PathSearch(arch, instructions, code, at -> functionStart.applyAsLong(base + at) == base + at);
    }
}
