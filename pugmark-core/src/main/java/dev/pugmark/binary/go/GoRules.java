package dev.pugmark.binary.go;

import dev.pugmark.binary.arch.Rule;
import java.util.Objects;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.arch.Architecture;
import org.jspecify.annotations.Nullable;

/** The unwind rules of Go on x86-64. Unlike its {@code .debug_frame}, they know where it changes stacks. */
public record GoRules(GoTable table, Architecture arch) implements RuleTable {
    private static final RegisterRule RETURN_ADDRESS = RegisterRule.saved(RegisterRule.CFA, -8);
    private static final RegisterRule FRAME_POINTER = RegisterRule.saved(RegisterRule.CFA, -16);

    /** Null for any other program or architecture. */
    public static @Nullable GoRules of(ElfFile elf, Architecture arch) {
        GoTable table = arch.linkRegister() == Architecture.NO_REGISTER ? GoTable.in(elf) : null;
        return table == null ? null : new GoRules(table, arch);
    }

    @Override
    public @Nullable Rule ruleAt(long address) {
        GoFunction function = table.functionAt(address);
        int size = function == null ? -1 : function.frameSizeAt(address);
        if (function == null || size < 0) {
            return null;
        }
        String name = function.isTopFrame() || function.switchesStacks() ? function.name() : "";
        // After mcall the goroutine is put aside, and the scheduler runs on behalf of none.
        if ((function.isTopFrame() && !name.equals("runtime.sigtramp")) || name.equals("runtime.mcall")) {
            return Rule.OUTERMOST;
        } else if (name.equals("runtime.morestack")) {
            // The goroutine's stack is being moved, and another thread may go on with it.
            return rule(RegisterRule.UNDEFINED, RegisterRule.UNDEFINED, RegisterRule.UNDEFINED, Rule.SWITCHES_STACKS);
        } else if (function.switchesStacks()) {
            return rule(RegisterRule.value(arch.framePointer(), 16), RETURN_ADDRESS, FRAME_POINTER, Rule.SWITCHES_STACKS | Rule.KEEPS_CHAIN);
        }
        RegisterRule cfa = RegisterRule.value(arch.stackPointer(), size + 8L);
        return size == 0 ? rule(cfa, RETURN_ADDRESS, RegisterRule.UNCHANGED, 0) : rule(cfa, RETURN_ADDRESS, FRAME_POINTER, Rule.KEEPS_CHAIN);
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
