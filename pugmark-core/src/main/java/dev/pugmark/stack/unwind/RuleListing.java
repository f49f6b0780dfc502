package dev.pugmark.stack.unwind;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.stack.code.CodeRule;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The unwind rules of one ELF file as text, a line at a time. */
public final class RuleListing {
    private final ElfFile elf;
    private final Architecture arch;
    private final SymbolFunctions functions;
    private final UnwindTables tables;
    private final Consumer<String> lines;

    public RuleListing(ElfFile elf, Consumer<String> lines, Consumer<Finding> warnings) {
        this.elf = elf;
        this.lines = lines;
        functions = new SymbolFunctions(elf);
        tables = new UnwindTables(elf, () -> null, functions, warnings);
        Architecture known = tables.architecture();
        if (known == null) {
            throw failure("only files for x86-64, i386, arm64, 32-bit Arm, s390x and ppc64 can be unwound");
        }
        if (elf.type() == ElfFile.RELOCATABLE) {
            throw failure("an object file has no addresses yet; link it first");
        }
        arch = known;
    }

    /** Every row of every table. */
    public void printTables() {
        printTable(".sframe", tables.sframeTable());
        printTable(".eh_frame", tables.ehFrameTable());
        printTable(".debug_frame", tables.debugFrameTable());
        if (arch == Architectures.ARM) {
            printTable(".ARM.exidx", tables.exceptionIndex());
        }
        lines.accept("Without a table: " + describeChain());
    }

    private void printTable(String name, @Nullable RuleTable table) {
        lines.accept(table == null ? name + ": none" : name + ":");
        if (table != null) {
            table.forEachRow((start, end, rule) -> {
                String function = functions.startOf(start) == start ? "  <" + place(start) + ">" : "";
                lines.accept("  " + range(start, end) + "  " + rule.describe(arch) + function);
            });
        }
    }

    /** What each source says of one address, in the order in which they are tried. */
    public void printAt(long address) {
        if (!isCode(address)) {
            throw failure("0x" + Long.toHexString(address)
                    + " is not in its code; give an address as 'objdump -d' shows it, not one of a process");
        }
        RuleTable sframe = tables.sframeTable();
        CodeRule read = tables.codeRule(address);
        read = read != null ? read : tables.pathRule(address, false);
        Rule signal = tables.trampolineRule(address);
        lines.accept("0x" + Long.toHexString(address) + " " + place(address));
        if (signal != null) {
            printRule(signal.isOutermost() ? UnwindMethod.CODE : UnwindMethod.SIGNAL, signal);
        }
        printRule(UnwindMethod.SFRAME, sframe == null ? null : sframe.ruleAt(address));
        printRule(UnwindMethod.CFI, tables.cfiRule(address));
        printRule(UnwindMethod.CODE, read == null ? null : read.rule());
        String caveat =
                read == null ? "  (if this function keeps it)" : read.isLinked() ? "" : "  (does not hold here)";
        FrameChain chain = tables.chain();
        lines.accept(label(UnwindMethod.following(chain)) + chain.rule().describe(arch) + caveat);
    }

    private boolean isCode(long address) {
        return elf.segments().stream()
                .anyMatch(segment -> segment.type() == Segment.LOAD
                        && segment.isExecutable()
                        && Long.compareUnsigned(address - segment.address(), segment.memorySize()) < 0);
    }

    private void printRule(UnwindMethod method, @Nullable Rule rule) {
        lines.accept(label(method) + (rule == null ? "none" : rule.describe(arch)));
    }

    /** Lists the ranges where SFrame and CFI disagree, and returns how many there are. */
    public int printDisagreements() {
        RuleTable sframe = tables.sframeTable();
        RuleTable cfi = tables.ehFrameTable();
        RuleTable debugFrame = tables.debugFrameTable();
        if (sframe == null || (cfi == null && debugFrame == null)) {
            throw failure("there is nothing to compare: it has no "
                    + (sframe == null ? "SFrame section that can be read" : "call frame information"));
        }
        TableComparison comparison = new TableComparison(arch, sframe, tables::cfiRule, cfi, debugFrame);
        for (TableComparison.Difference difference : comparison.differences()) {
            lines.accept(range(difference.start(), difference.end()) + " " + place(difference.start()));
            printRule(UnwindMethod.SFRAME, difference.sframe());
            printRule(UnwindMethod.CFI, difference.cfi());
        }
        int count = comparison.differences().size();
        lines.accept("SFrame and CFI both describe " + comparison.comparedBytes() + " bytes of code, and disagree in "
                + count + (count == 1 ? " range." : " ranges."));
        return count;
    }

    private String describeChain() {
        return UnwindMethod.following(tables.chain()).label() + "  "
                + tables.chain().rule().describe(arch);
    }

    private String place(long address) {
        String function = functions.nameAt(address);
        if (function != null) {
            return offsetFrom(function, address - functions.startOf(address));
        }
        for (Section section : elf.sections()) {
            if (section.isExecutable() && section.contains(address)) {
                return offsetFrom(section.name(), address - section.address());
            }
        }
        return "[unknown]";
    }

    private static String offsetFrom(String name, long offset) {
        return Printable.of(name) + (offset == 0 ? "" : "+0x" + Long.toHexString(offset));
    }

    private static String label(UnwindMethod method) {
        return "  " + method.label() + " ".repeat(11 - method.label().length());
    }

    private static String range(long start, long end) {
        return "0x" + Long.toHexString(start) + "..0x" + Long.toHexString(end);
    }

    private PugmarkException failure(String cause) {
        return new PugmarkException(elf.file().name() + ": " + cause);
    }
}
