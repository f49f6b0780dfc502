package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.report.FrameKey;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Table;
import dev.pugmark.analysis.report.Zoom;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A report that is looked at a part at a time. Its numbers are those of {@link Report}. For one thread. */
public final class Explorer {
    /** A thread under its last name. */
    public record ThreadShare(int tid, String comm, long period) {}

    private final NamedProfile<FrameKey> profile;
    private final ReportOptions options;
    private final Map<FrameKey, Location> locations = new HashMap<>();

    /** {@code profile} must have been made with {@link #detail}. */
    public Explorer(Profile profile, ReportOptions options) {
        this.options = options;
        this.profile = profile.named(frame -> {
            FrameKey place = FrameKey.of(frame, options);
            if (frame instanceof Frame.Code at) {
                locations.putIfAbsent(place, at.location());
            }
            return place;
        });
    }

    /** As for a printed report, but always with threads and stacks, which a key may call for. */
    public static Breakdown detail(ReportOptions options) {
        Breakdown printed = options.detail();
        return new Breakdown(
                Breakdown.Stacks.ALL,
                true,
                printed.cpus(),
                printed.timeQuantum(),
                printed.lines(),
                printed.values(),
                printed.subject(),
                false);
    }

    /** Those that have samples, in the order of the recording. */
    public List<Event> events() {
        return profile.contexts().stream()
                .map(Context::event)
                .distinct()
                .sorted(Comparator.comparingInt(Event::index))
                .toList();
    }

    /** The busiest first. */
    public List<ThreadShare> threads(Event event) {
        Map<Integer, ThreadShare> threads = new TreeMap<>();
        for (int entry = 0; entry < profile.counts().size(); entry++) {
            Context context = profile.contextOf(entry);
            if (context.event() == event) {
                threads.merge(
                        context.tid(),
                        new ThreadShare(
                                context.tid(), context.comm(), profile.counts().period(entry)),
                        (old, added) -> new ThreadShare(old.tid(), added.comm(), old.period() + added.period()));
            }
        }
        return threads.values().stream()
                .sorted(Comparator.comparingLong(ThreadShare::period).reversed())
                .toList();
    }

    /**
     * The table of one event.
     *
     * @param callees whether a row unfolds into what it calls, or into its callers
     * @param total the period that is 100%
     */
    public Outline outline(Event event, Zoom zoom, boolean children, boolean callees, long total) {
        return new Outline(
                profile, options, new Table(profile, options, event, children, zoom), locations, callees, total);
    }
}
