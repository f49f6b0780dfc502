package dev.pugmark.analysis.annotate;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.recording.perfdata.Event;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the annotations of one recording, and keeps what they share. For one thread. */
public final class Annotator {
    private final SourceFiles sources;
    private final Disassembly disassembly;
    private final Supplier<TakenBranches> findTaken;
    private @Nullable TakenBranches taken;
    private @Nullable Listing last;

    /** {@code findTaken} is called once at most. */
    public Annotator(SourceFiles sources, Disassembly disassembly, Supplier<TakenBranches> findTaken) {
        this.sources = sources;
        this.disassembly = disassembly;
        this.findTaken = findTaken;
    }

    /** {@code tid} is the one thread whose samples the function has; null for all. */
    public Annotation of(HotFunction function, Event event, @Nullable Integer tid, boolean withSource) {
        if (taken == null) {
            taken = findTaken.get();
        }
        if (last == null || !last.function().equals(function.extent())) {
            last = disassembly.of(function.extent());
        }
        return new Annotation(
                function,
                last,
                new Annotation.Extras(withSource ? sources : null, taken.counts(event) ? taken : null, tid));
    }

    public List<Finding> findings() {
        return Stream.concat(disassembly.findings().stream(), sources.findings().stream())
                .toList();
    }
}
