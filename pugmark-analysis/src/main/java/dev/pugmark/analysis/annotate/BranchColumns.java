package dev.pugmark.analysis.annotate;

import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Location;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a listing says of each instruction beside its samples, from a trace or from branch records. */
public final class BranchColumns {
    private enum Column {
        RUNS("Runs"),
        TAKEN("Taken"),
        MISSED("Mispred"),
        CYCLES("Cycles");

        final String title;

        Column(String title) {
            this.title = title;
        }
    }

    public static final BranchColumns NONE = new BranchColumns(null, false);

    private final @Nullable CountedCode code;
    private final boolean isExact;
    private final List<Column> columns = new ArrayList<>();

    /** {@code isExact} if the samples are a trace's executions. */
    public BranchColumns(@Nullable CountedCode code, boolean isExact) {
        this.code = code;
        this.isExact = isExact;
        List<CountedCode.Branch> branches = code == null || isExact ? List.of() : code.branches();
        if (code != null && !isExact && !code.stretches().isEmpty()) {
            columns.add(Column.RUNS);
        }
        if (isExact || !columns.isEmpty() || (code != null && code.isFrom(CountedCode.Source.SAMPLED_BRANCHES))) {
            columns.add(Column.TAKEN);
        }
        if (branches.stream().anyMatch(branch -> branch.judged() > 0)) {
            columns.add(Column.MISSED);
        }
        if (branches.stream().anyMatch(branch -> branch.timed() > 0)) {
            columns.add(Column.CYCLES);
        }
    }

    boolean isExact() {
        return isExact;
    }

    public List<String> titles() {
        return columns.stream().map(column -> column.title).toList();
    }

    /** One for each title, and empty where there is nothing to say. */
    public List<String> cells(Instruction instruction, Location location) {
        CountedCode.Outcomes branch = code == null ? null : code.outcomes(location.offset());
        long runs = code == null ? 0 : code.executions(location.offset());
        List<String> cells = new ArrayList<>();
        for (Column column : columns) {
            cells.add(
                    branch == null
                            ? ""
                            : switch (column) {
                                case RUNS -> runs == 0 ? "" : Long.toString(runs);
                                case TAKEN ->
                                    instruction.kind() == BranchKind.CONDITIONAL
                                            ? share(branch.taken(), branch.seen())
                                            : "";
                                case MISSED -> share(branch.mispredicted(), branch.judged());
                                case CYCLES -> mean(branch.cycles(), branch.timed());
                            });
        }
        return cells;
    }

    private static String share(long part, long whole) {
        return whole == 0 ? "" : Numbers.percent(part, whole);
    }

    private static String mean(long sum, long count) {
        long tenths = count == 0 ? 0 : Math.round(10.0 * sum / count);
        return count == 0 ? "" : tenths / 10 + "." + tenths % 10;
    }
}
