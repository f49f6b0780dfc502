package dev.pugmark.analysis.annotate;

import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.analysis.branches.EventBranches;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.recording.perfdata.Event;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the annotations of one recording, and keeps what they share. For one thread. */
public final class Annotator {
    private final SourceFiles sources;
    private final Disassembly disassembly;
    private final EventBranches branches;
    private final Findings dropped = new Findings();
    private @Nullable Listing last;

    public Annotator(SourceFiles sources, Disassembly disassembly, EventBranches branches) {
        this.sources = sources;
        this.disassembly = disassembly;
        this.branches = branches;
    }

    /** {@code tid} is the one thread whose samples the function has; null for all. */
    public Annotation of(HotFunction function, Event event, @Nullable Integer tid, boolean withSource) {
        CountedCode counted = branches.of(event, function.extent().image(), tid);
        if (counted != null) {
            counted.findings().forEach(dropped::add);
        }
        if (last == null || !last.function().equals(function.extent())) {
            last = disassembly.of(function.extent());
        }
        return new Annotation(
                function,
                last,
                new Annotation.Extras(
                        withSource ? sources : null, new BranchColumns(counted, branches.isExact(event))));
    }

    /** Whether the event counts every execution, so that code without samples never ran. */
    boolean isExact(Event event) {
        return branches.isExact(event);
    }

    /** Whether branch records saw a function run, which needs no sample in it. */
    boolean hasRanges(FunctionCode function, Event event) {
        CountedCode counted = branches.of(event, function.image(), null);
        return counted != null
                && counted.stretches().stream()
                        .anyMatch(range -> Long.compareUnsigned(range.last() - function.offset(), function.size()) < 0);
    }

    public List<Finding> findings() {
        return Stream.of(disassembly.findings(), sources.findings(), dropped.list())
                .flatMap(List::stream)
                .toList();
    }
}
