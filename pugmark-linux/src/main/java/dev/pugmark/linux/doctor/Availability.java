package dev.pugmark.linux.doctor;

import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.open.Diagnosis;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;

/** Tells the events that a machine has from those that merely have a name. */
public final class Availability {
    private Availability() {}

    /** On another machine's sysfs nothing can be tried, so having a PMU must do. */
    public static boolean has(EventCatalog catalog, EventCatalog.Entry entry) {
        Sysfs sysfs = catalog.sysfs();
        return switch (entry.kind()) {
            case HARDWARE, CACHE ->
                sysfs.isLive() ? opens(catalog, entry.name()) : !sysfs.cores().isEmpty();
            case VENDOR -> !sysfs.cores().isEmpty() || System.getenv("LIBPFM_FORCE_PMU") != null;
            case SOFTWARE, TOOL, PMU, TRACEPOINT -> true;
        };
    }

    private static boolean opens(EventCatalog catalog, String name) {
        for (EventGroup group : new EventParser(catalog).parse(name + ":uH")) {
            int errno = Diagnosis.probe(
                    Kernel.real(), new Opener(Kernel.real(), _ -> {}).placeable(group.leader()), Target.CALLER);
            if (errno == 0 || (errno == Errno.EACCES && !catalog.sysfs().cores().isEmpty())) {
                return true;
            }
        }
        return false;
    }
}
