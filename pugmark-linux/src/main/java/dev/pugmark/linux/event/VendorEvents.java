package dev.pugmark.linux.event;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A source of the event names that processor vendors publish. */
interface VendorEvents {
    /** The event on each PMU that has it; none if the name is unknown here. {@code named} is the PMU that the user gave. */
    List<EventSpec> find(String name, @Nullable Pmu named);

    /** Every name, with its description. */
    Map<String, String> descriptions();
}
