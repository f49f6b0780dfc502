package dev.pugmark.analysis.coverage;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** The counts of one source file, over all the code that was made from it. */
public final class FileCoverage {
    /** {@code calls} is how often it was entered. */
    public record Function(int line, long calls) {}

    /** One conditional branch instruction. Both counts are 0 if it never ran. */
    public record Branch(long passed, long taken) {}

    final SortedMap<Integer, Long> lines = new TreeMap<>();
    final SortedMap<String, Function> functions = new TreeMap<>();
    final SortedMap<Integer, List<Branch>> branches = new TreeMap<>();

    /** Every line that has code. */
    public SortedMap<Integer, Long> lines() {
        return Collections.unmodifiableSortedMap(lines);
    }

    /** By their symbols' names. */
    public SortedMap<String, Function> functions() {
        return Collections.unmodifiableSortedMap(functions);
    }

    /** By line. */
    public SortedMap<Integer, List<Branch>> branches() {
        return Collections.unmodifiableSortedMap(branches);
    }

    void addFunction(String name, Function function) {
        functions.merge(name, function, (one, other) -> new Function(one.line, one.calls + other.calls));
    }

    void addBranch(int line, Branch branch) {
        branches.computeIfAbsent(line, _ -> new ArrayList<>()).add(branch);
    }

    void add(FileCoverage other) {
        other.lines.forEach((line, count) -> lines.merge(line, count, Long::sum));
        other.functions.forEach(this::addFunction);
        other.branches.forEach((line, some) -> some.forEach(branch -> addBranch(line, branch)));
    }
}
