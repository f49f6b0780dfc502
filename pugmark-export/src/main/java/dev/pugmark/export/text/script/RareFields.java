package dev.pugmark.export.text.script;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.TracepointData;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.records.BranchFlags;
import dev.pugmark.recording.records.DataSource;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleReader;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields that most recordings do not have: data addresses, registers, branches, tracepoint data. */
final class RareFields {
    static final Set<Field> ALL = all();

    private static final List<String> BRANCH_TYPES = List.of(
            "",
            "COND",
            "UNCOND",
            "IND",
            "CALL",
            "IND_CALL",
            "RET",
            "SYSCALL",
            "SYSRET",
            "COND_CALL",
            "COND_RET",
            "ERET",
            "IRQ",
            "SERROR",
            "NO_TX");
    /** The type after the last says that one of these is meant. */
    private static final List<String> NEWER_BRANCH_TYPES =
            List.of("FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5");

    private static final List<String> SPECULATION =
            List.of("-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH");
    private static final List<Long> PAGE_FAULT_EVENTS = List.of(2L, 5L, 6L);

    private final Header header;
    private final TracepointData tracepoints = new TracepointData();
    private @Nullable RegisterNames registerNames;

    RareFields(Header header) {
        this.header = header;
    }

    void printBeforeCode(ResolvedSample sample, Set<Field> fields, FramePrinter frames, TextBuffer out) {
        SampleReader values = sample.fields();
        String trace = fields.contains(Field.TRACE) ? tracepoints.textOf(sample) : null;
        if (trace != null) {
            out.name(trace);
        }
        if (fields.contains(Field.ADDR)) {
            out.hex(values.address, 16);
            EventAttr attr = sample.event().attr();
            if (attr.type() == EventAttr.TYPE_SOFTWARE
                    && PAGE_FAULT_EVENTS.contains(attr.config())
                    && (fields.contains(Field.SYM) || fields.contains(Field.DSO))) {
                frames.printNames(locate(sample, values.address), out);
            }
        }
        if (fields.contains(Field.DATA_SRC)) {
            out.hex(values.dataSource, 16).put(' ').put(DataSource.describe(values.dataSource));
        }
        if (fields.contains(Field.WEIGHT)) {
            out.unsigned(values.weight, 16, ' ');
        }
        if (fields.contains(Field.INS_LAT)) {
            out.decimal(values.instructionLatency, 16);
        }
        if (fields.contains(Field.RETIRE_LAT)) {
            out.decimal(values.retireLatency, 16);
        }
    }

    void printAfterCode(ResolvedSample sample, Set<Field> fields, FramePrinter frames, TextBuffer out) {
        SampleReader values = sample.fields();
        if (fields.contains(Field.IREGS)) {
            printRegisters(
                    values,
                    values.interruptAbi,
                    sample.layout().interruptRegisterMask(),
                    values.interruptRegistersAt,
                    out);
        }
        if (fields.contains(Field.UREGS)) {
            printRegisters(values, values.userAbi, sample.layout().userRegisterMask(), values.userRegistersAt, out);
        }
        for (int i = 0;
                i < values.branchCount && (fields.contains(Field.BRSTACK) || fields.contains(Field.BRSTACKSYM));
                i++) {
            printBranch(sample, i, fields, out);
        }
        if (fields.contains(Field.PHYS_ADDR)) {
            out.hex(values.physicalAddress, 16);
        }
        if (fields.contains(Field.DATA_PAGE_SIZE)) {
            out.put(' ').put(Numbers.pageSize(values.dataPageSize));
        }
        if (fields.contains(Field.CODE_PAGE_SIZE)) {
            out.put(' ').put(Numbers.pageSize(values.codePageSize));
        }
    }

    private void printRegisters(SampleReader values, int abi, long mask, int at, TextBuffer out) {
        if (abi == 0) {
            return;
        }
        if (registerNames == null) {
            registerNames = RegisterNames.of(header);
        }
        out.put(" ABI:").decimal(abi, 0).put(' ');
        int index = 0;
        for (long rest = mask; rest != 0; rest &= rest - 1) {
            out.put(Numbers.padded(registerNames.name(Long.numberOfTrailingZeros(rest)), 5, ' '));
            out.put(":0x").hex(values.bytes.i64(at + 8 * index++), 0).put(' ');
        }
    }

    private static void printBranch(ResolvedSample sample, int index, Set<Field> fields, TextBuffer out) {
        SampleReader values = sample.fields();
        boolean numeric = fields.contains(Field.BRSTACK);
        printBranchEnd(sample, values.branchFrom(index), fields, numeric ? out.put(' ') : out);
        printBranchEnd(sample, values.branchTo(index), fields, out.put('/'));
        out.put('/').put(values.branchFlag(index, 1, 1) != 0 ? 'P' : values.branchFlag(index, 0, 1) != 0 ? 'M' : '-');
        if (BranchFlags.isNotTaken(values.branchFlags(index))) {
            out.put('N');
        }
        out.put('/').put(values.branchFlag(index, 2, 1) != 0 ? 'X' : '-');
        out.put('/').put(values.branchFlag(index, 3, 1) != 0 ? 'A' : '-');
        out.put('/').decimal(values.branchFlag(index, 4, 16), 0);
        out.put('/').put(branchType(values.branchFlag(index, 20, 4), values.branchFlag(index, 26, 4)));
        out.put('/').put(SPECULATION.get(values.branchFlag(index, 24, 2))).put(' ');
    }

    private static String branchType(int type, int newer) {
        return type < BRANCH_TYPES.size()
                ? BRANCH_TYPES.get(type)
                : newer < NEWER_BRANCH_TYPES.size() ? NEWER_BRANCH_TYPES.get(newer) : "";
    }

    private static void printBranchEnd(ResolvedSample sample, long address, Set<Field> fields, TextBuffer out) {
        if (fields.contains(Field.BRSTACK)) {
            out.put("0x").hex(address, 0);
        } else {
            Location location = locate(sample, address);
            Symbol symbol = location.symbol();
            out.name(
                    symbol == null ? "[unknown]" : symbol.name() + "+0x" + Long.toHexString(location.offsetInSymbol()));
        }
        if (fields.contains(Field.DSO)) {
            out.put(" (").name(locate(sample, address).image().path()).put(')');
        }
    }

    private static Location locate(ResolvedSample sample, long address) {
        return sample.locator().anywhere(sample.task(), sample.fields().mode(), address, sample.fields().time);
    }

    private static Set<Field> all() {
        Set<Field> fields = EnumSet.range(Field.TRACE, Field.RETIRE_LAT);
        fields.addAll(EnumSet.range(Field.IREGS, Field.CODE_PAGE_SIZE));
        return Collections.unmodifiableSet(fields);
    }
}
