package dev.pugmark.binary.go;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The unwind rules of Go on x86 and Arm. Unlike its {@code .debug_frame}, they know where it changes stacks. */
public record GoRules(GoTable table, Architecture arch) implements RuleTable {
    private static final Rule DEAD_END = new Rule(
            RegisterRule.UNDEFINED,
            RegisterRule.UNDEFINED,
            RegisterRule.UNDEFINED,
            RegisterRule.UNDEFINED,
            Rule.SWITCHES_STACKS);

    /** Null for any other program or architecture. */
    public static @Nullable GoRules of(ElfFile elf, Architecture arch) {
        GoTable table = arch.chains().getFirst().kind() == FrameChain.Kind.FRAME_POINTER ? GoTable.in(elf) : null;
        return table == null ? null : new GoRules(table, arch);
    }

    @Override
    public @Nullable Rule ruleAt(long address) {
        GoFunction function = table.functionAt(address);
        int size = function == null ? -1 : function.frameSizeAt(address);
        if (function == null || size < 0) {
            return null;
        }
        String name = function.name();
        if (name.equals("runtime.asyncPreempt")) {
            return preempted(withinStack(size, 0));
        }
        // After mcall the goroutine is put aside, and the scheduler runs on behalf of none.
        if ((function.isTopFrame() && !name.equals("runtime.sigtramp")) || name.equals("runtime.mcall")) {
            return Rule.OUTERMOST;
        }
        // A function that has a frame changes stacks only while that is complete.
        return function.switchesStacks() && (size > 0 || !function.hasFrame())
                ? acrossStacks(size)
                : withinStack(size, 0);
    }

    /**
     * The rule in {@code cgocallback} that stays on the goroutine's stack, and so leaves out the callers in C. It leads
     * to where the goroutine was put aside, which is no return address, and so is given as if it were one.
     */
    public @Nullable Rule ruleAroundC(long address) {
        GoFunction function = table.functionAt(address);
        return function == null ? null : withinStack(function.frameSizeAt(address), table.quantum);
    }

    private Rule withinStack(int size, int pastReturn) {
        int word = arch.wordSize();
        RegisterRule cfa = RegisterRule.value(arch.stackPointer(), size + arch.cfaAtEntry());
        boolean pushesReturn = arch.linkRegister() == Architecture.NO_REGISTER;
        // With a link register the return address is at the frame's bottom, and the frame pointer just below the frame.
        long returnOffset = pushesReturn ? -word : -size;
        RegisterRule returnAddress = pushesReturn || size > 0
                ? RegisterRule.saved(RegisterRule.CFA, returnOffset).plus(pastReturn)
                : RegisterRule.value(arch.linkRegister(), 0);
        if (!hasFramePointers()) {
            return rule(cfa, returnAddress, RegisterRule.UNKNOWN, 0);
        }
        return size == 0
                ? rule(cfa, returnAddress, RegisterRule.UNCHANGED, 0)
                : rule(cfa, returnAddress, RegisterRule.saved(RegisterRule.CFA, returnOffset - word), Rule.KEEPS_CHAIN);
    }

    /** A signal handler has faked the call, at any instruction, and has pushed the link register for it. */
    private Rule preempted(Rule call) {
        RegisterRule[] registers = new RegisterRule[arch.registerCount()];
        Arrays.fill(registers, RegisterRule.UNKNOWN);
        RegisterRule stackPointer = call.stackPointer();
        if (arch.linkRegister() >= 0) {
            registers[arch.linkRegister()] = RegisterRule.saved(RegisterRule.CFA, 0);
            stackPointer = RegisterRule.value(RegisterRule.CFA, hasFramePointers() ? 16 : 4);
        }
        return new Rule(
                call.cfa(),
                call.returnAddress(),
                stackPointer,
                call.framePointer(),
                Rule.SIGNAL_FRAME | (call.keepsChain() ? Rule.KEEPS_CHAIN : 0),
                registers);
    }

    /** The frame pointer still points into the stack that was left, unless the runtime has cleared it. */
    private Rule acrossStacks(int size) {
        int base = arch.framePointer();
        long toCfa = arch.linkRegister() == Architecture.NO_REGISTER ? 16 : size + 8L;
        return !hasFramePointers() || (arch.linkRegister() >= 0 && size == 0)
                ? DEAD_END
                : rule(
                        RegisterRule.value(base, toCfa),
                        RegisterRule.saved(base, 8),
                        RegisterRule.saved(base, 0),
                        Rule.SWITCHES_STACKS | Rule.KEEPS_CHAIN);
    }

    private boolean hasFramePointers() {
        return arch.wordSize() == Long.BYTES;
    }

    @Override
    public void forEachRow(RowVisitor visitor) {
        for (GoFunction function : table.functions()) {
            for (long from = function.start(), to = from; from < function.end(); from = to) {
                Rule rule = ruleAt(from);
                while (to < function.end() && Objects.equals(ruleAt(to), rule)) {
                    to++;
                }
                if (rule != null) {
                    visitor.visit(from, to, rule);
                }
            }
        }
    }

    private Rule rule(RegisterRule cfa, RegisterRule returnAddress, RegisterRule framePointer, int flags) {
        return new Rule(cfa, returnAddress, arch.callerStackPointer(), framePointer, flags);
    }
}
