package dev.pugmark.analysis.branches;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.trace.samples.Itrace;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Adds up the branches of any recordings: of each its trace, or else one event. */
public final class BranchSum {
    private static final int CONTEXT_SWITCHES = 3;

    private final BranchProfile total = new BranchProfile();
    private final @Nullable String eventName;
    private final List<Finding> findings = new ArrayList<>();
    private final Set<String> events = new TreeSet<>();
    private final Set<String> kinds = new TreeSet<>();
    private final List<Findings> ofRecordings = new ArrayList<>();

    /** With no name, the first event that has branches, or else the first whose samples are no waits. */
    public BranchSum(@Nullable String eventName) {
        this.eventName = eventName;
    }

    /** Its input must be repeatable. Filters by binary and function are ignored. */
    public void add(OpenRecording recording) {
        SampleFilter filter = recording.options().filter().anywhere();
        ofRecordings.add(recording.findings());
        if (eventName == null && recording.options().itrace().has(Itrace.Choice.EXACT) && recording.hasTrace()) {
            kinds.add("a trace");
            total.add(BranchProfile.ofTrace(recording, filter, findings::add));
            return;
        }
        SampledBranches sampled = SampledBranches.of(recording, filter);
        List<Finding> own = recording.findings().list();
        sampled.summary().findings().stream().filter(one -> !own.contains(one)).forEach(findings::add);
        Event event = choose(sampled);
        BranchProfile chosen = sampled.byEvent().get(event);
        if (event != null && chosen != null) {
            events.add(event.name());
            kinds.add(event.layout().hasAllTakenBranches() ? "branch records" : "plain samples");
            total.add(chosen);
        }
    }

    public BranchProfile total() {
        return total;
    }

    /** The names of those whose samples were added. */
    public Set<String> events() {
        return events;
    }

    /** Ask last, as opening a binary can add to them. */
    public List<Finding> findings() {
        List<Finding> all = new ArrayList<>();
        ofRecordings.forEach(some -> all.addAll(some.list()));
        all.addAll(findings);
        if (kinds.size() > 1) {
            all.add(FindingKind.NOT_COMPARABLE
                    .about("the recordings", "the recordings are of different kinds: " + String.join(", ", kinds))
                    .consequence(
                            ". A trace outweighs branch stacks, and plain samples count only where there are neither")
                    .remedy(". Export each kind by itself"));
        }
        return all.stream().distinct().toList();
    }

    private @Nullable Event choose(SampledBranches sampled) {
        String name = eventName;
        if (name != null) {
            List<Event> all = sampled.summary().events();
            return all.stream()
                    .filter(event -> Selection.isCalled(event, name))
                    .findFirst()
                    .orElseThrow(() -> new PugmarkException(
                            sampled.summary().data().input().name() + " has no event " + name + "; it has "
                                    + Selection.names(all)));
        }
        WaitNotes waits = sampled.summary().data().header().notes().waits();
        List<Event> usable = sampled.byEvent().keySet().stream()
                .filter(event -> !event.isTracepoint() && !isOfWaits(event, waits))
                .sorted(Comparator.comparing(event -> !event.layout().hasTakenBranches()))
                .toList();
        if (usable.size() > 1) {
            findings.add(FindingKind.LEFT_OUT
                    .about(Selection.names(usable), "only " + usable.getFirst().name() + " is exported")
                    .remedy("; --event chooses among " + Selection.names(usable)));
        }
        return usable.isEmpty() ? null : usable.getFirst();
    }

    private static boolean isOfWaits(Event event, WaitNotes waits) {
        return waits.isForWakeUps(event)
                || waits.isLook(event)
                || waits.isUnfinishedLook(event)
                || (event.attr().type() == EventAttr.TYPE_SOFTWARE
                        && event.attr().config() == CONTEXT_SWITCHES);
    }
}
