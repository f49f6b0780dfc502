package dev.pugmark.analysis.coverage;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.branches.BinaryCode;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.binary.dwarf.CompilerPosition;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.dwarf.LineRow;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.trace.flow.Block;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lays the counts of one binary over its line tables. A line can have several copies: in the instances of a template, or
 * where its function is inlined. Each copy ran as often as its busiest instruction, and the line's count is their sum.
 */
final class BinaryCoverage {
    /** The compiler's own parts of a function, which are entered from the rest of it. */
    private static final Pattern PART = Pattern.compile(".*\\.(cold|part)(\\.\\d+)*");

    private static final Pattern CLONE = Pattern.compile("(\\.(constprop|isra|lto_priv|llvm|specialized)(\\.\\d+)*)+$");

    private record Line(String file, int number) {}

    /** {@code callers} are the places at which it was inlined. */
    private record Copy(Line line, List<SourcePosition> callers) {}

    private final CountedCode counts;
    private final Binary binary;
    private final DebugInfo info;
    private final @Nullable BinaryCode code;
    private final Map<String, FileCoverage> files = new HashMap<>();
    private final LongOpenHashSet sequences = new LongOpenHashSet();

    /** By the offset of their target. */
    private final Map<Long, List<CountedCode.Branch>> arrivals = new HashMap<>();

    /** What is added to an address of the present sequence to give its offset. */
    private long bias;

    BinaryCoverage(CountedCode counts, Binary binary, DebugInfo info) {
        this.counts = counts;
        this.binary = binary;
        this.info = info;
        code = BinaryCode.of(counts.image());
        counts.branches()
                .forEach(branch -> arrivals.computeIfAbsent(branch.to(), _ -> new ArrayList<>())
                        .add(branch));
    }

    /** False for an instruction set whose branches cannot be found in code that never ran. */
    boolean hasBranches() {
        return code != null;
    }

    /** By the paths that the debug information has. */
    Map<String, FileCoverage> read() {
        info.forEachSequence(this::addSequence);
        return files;
    }

    private void addSequence(List<LineRow> rows) {
        long start = rows.getFirst().address();
        long offset = binary.elf().offsetOf(start);
        // Each unit that had a copy of an inline function may describe the one that the linker kept.
        if (offset == -1 || !sequences.add(start)) {
            return;
        }
        bias = offset - start;
        Symbol function = binary.symbols().at(start);
        int from = 0;
        for (int i = 1; i < rows.size(); i++) {
            long address = rows.get(i).address();
            if (function == null || Long.compareUnsigned(address - function.start(), function.size()) >= 0) {
                Symbol next = binary.symbols().at(address);
                if (next != null) {
                    addFunction(function, rows.subList(from, i));
                    function = next;
                    from = i;
                }
            }
        }
        addFunction(function, rows.subList(from, rows.size()));
    }

    private void addFunction(@Nullable Symbol symbol, List<LineRow> rows) {
        Map<Copy, Long> copies = new HashMap<>();
        List<LineRow> empty = new ArrayList<>();
        FunctionBranches branches = new FunctionBranches(code, bias, rows);
        LineRow statement = null;
        for (LineRow row : rows) {
            // The other rows are instructions that were moved out of their statement, and may run without it.
            boolean goesOn =
                    statement != null && statement.line() == row.line() && Objects.equals(statement.file(), row.file());
            statement = row.isStatement() || goesOn ? row : null;
            if (row.file() == null || row.line() <= 0) {
                continue;
            }
            Line line = new Line(row.file(), row.line());
            if (row.address() == row.end()) {
                empty.addAll(row.isStatement() ? List.of(row) : List.of());
                continue;
            } else if (statement != null) {
                addCopy(copies, line, row.address());
            }
            for (long branch : branches.conditionalIn(row)) {
                CountedCode.Outcomes outcomes = counts.outcomes(branch + bias);
                fileOf(line)
                        .addBranch(
                                line.number,
                                new FileCoverage.Branch(outcomes.seen() - outcomes.taken(), outcomes.taken()));
                addCopy(copies, line, branch);
            }
        }
        Map<Line, Long> lines = new HashMap<>();
        copies.forEach((copy, count) -> lines.merge(copy.line, count, Long::sum));
        for (LineRow row : empty) {
            // Where paths join, nothing tells whether a statement without code lies before the join or after it.
            if (!branches.isJoin(row.address())
                    && row.address() != rows.getLast().end()) {
                lines.merge(
                        new Line(requireNonNull(row.file()), row.line()),
                        counts.executions(row.address() + bias),
                        Math::max);
            }
        }
        if (symbol != null && symbol.start() == rows.getFirst().address()) {
            addEntry(symbol, rows.getFirst(), lines, copies.values().stream().anyMatch(count -> count > 0));
        }
        lines.forEach((line, count) -> fileOf(line).lines.merge(line.number, count, Long::sum));
    }

    private void addCopy(Map<Copy, Long> copies, Line line, long address) {
        long count = counts.executions(address + bias);
        List<SourcePosition> frames = count == 0 ? List.of() : info.framesAt(address);
        copies.merge(new Copy(line, frames.isEmpty() ? frames : frames.subList(1, frames.size())), count, Math::max);
    }

    /** As in gcov, the line that names a function has its count, although its code begins at the brace. */
    private void addEntry(Symbol symbol, LineRow first, Map<Line, Long> lines, boolean hasRun) {
        List<SourcePosition> frames = info.framesAt(symbol.start());
        String file = frames.isEmpty() ? first.file() : frames.getLast().file();
        if (file == null || first.line() <= 0 || PART.matcher(symbol.rawName()).matches()) {
            return;
        }
        List<CompilerPosition> positions = info.compilerPositionsAt(symbol.start());
        int declared = positions.isEmpty() ? 0 : positions.getLast().firstLine();
        // A function that the compiler made, or a macro, can be declared anywhere.
        boolean isNear = declared > 0 && declared <= first.line() && file.equals(first.file());
        Line line = isNear || first.file() == null ? new Line(file, declared) : new Line(first.file(), first.line());
        // A trace can begin inside the function.
        long calls = Math.max(callsOf(symbol), hasRun ? 1 : 0);
        fileOf(line)
                .addFunction(
                        CLONE.matcher(symbol.rawName()).replaceFirst(""),
                        new FileCoverage.Function(line.number, calls));
        lines.merge(line, calls, Math::max);
    }

    /** A loop can begin at a function's first instruction. */
    private long callsOf(Symbol symbol) {
        long entry = symbol.start() + bias;
        long calls = counts.executions(entry);
        for (CountedCode.Branch branch : arrivals.getOrDefault(entry, List.of())) {
            Block jump = code != null && Long.compareUnsigned(branch.from() - entry, symbol.size()) < 0
                    ? code.blockAt(branch.from())
                    : null;
            if (jump != null && (jump.kind == BranchKind.JUMP || jump.kind == BranchKind.CONDITIONAL)) {
                calls -= branch.count();
            }
        }
        // A trace can begin inside the loop, or end with its branch.
        return Math.max(calls, Math.min(1, counts.executions(entry)));
    }

    private FileCoverage fileOf(Line line) {
        return files.computeIfAbsent(line.file, _ -> new FileCoverage());
    }
}
