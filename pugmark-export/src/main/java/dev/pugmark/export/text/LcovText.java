package dev.pugmark.export.text;

import dev.pugmark.analysis.coverage.Coverage;
import dev.pugmark.analysis.coverage.FileCoverage;
import dev.pugmark.base.text.TextBuffer;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Writes coverage as the tracefile that lcov, genhtml and most coverage services read. */
public final class LcovText {
    private LcovText() {}

    public static void write(Coverage coverage, OutputStream out) {
        TextBuffer text = new TextBuffer();
        if (!coverage.isWhole()) {
            text.put("# The trace is not whole, so these counts are lower bounds.\n");
        }
        coverage.files().forEach((path, file) -> {
            text.put("TN:\nSF:").name(path).put('\n');
            putFunctions(file, text);
            putBranches(file, text);
            file.lines().forEach((line, count) -> text.put("DA:" + line + "," + count + "\n"));
            putTotals(text, "L", file.lines().values());
            text.put("end_of_record\n").flushIfLarge(out);
        });
        text.flushTo(out);
    }

    private static void putFunctions(FileCoverage file, TextBuffer text) {
        file.functions()
                .forEach((name, function) -> text.put("FN:" + function.line() + ",")
                        .name(nameOf(name))
                        .put('\n'));
        file.functions()
                .forEach((name, function) -> text.put("FNDA:" + function.calls() + ",")
                        .name(nameOf(name))
                        .put('\n'));
        putTotals(
                text,
                "FN",
                file.functions().values().stream()
                        .map(FileCoverage.Function::calls)
                        .toList());
    }

    /** A comma would end it. Go's generic functions have some. */
    private static String nameOf(String function) {
        return function.replace(',', ';');
    }

    /** Each instruction is a block of its line. Its branch 0 is the way on, and 1 the jump. */
    private static void putBranches(FileCoverage file, TextBuffer text) {
        List<Long> all = new ArrayList<>();
        file.branches().forEach((line, branches) -> {
            for (int block = 0; block < branches.size(); block++) {
                FileCoverage.Branch branch = branches.get(block);
                boolean hasRun = branch.passed() + branch.taken() > 0;
                text.put("BRDA:" + line + "," + block + ",0," + (hasRun ? branch.passed() : "-") + "\n");
                text.put("BRDA:" + line + "," + block + ",1," + (hasRun ? branch.taken() : "-") + "\n");
                all.add(branch.passed());
                all.add(branch.taken());
            }
        });
        putTotals(text, "BR", all);
    }

    /** How many were found, and how many were hit. */
    private static void putTotals(TextBuffer text, String kind, Collection<Long> counts) {
        text.put(kind + "F:" + counts.size() + "\n");
        text.put(kind + "H:" + counts.stream().filter(count -> count > 0).count() + "\n");
    }
}
