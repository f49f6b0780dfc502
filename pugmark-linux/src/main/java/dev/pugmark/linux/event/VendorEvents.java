package dev.pugmark.linux.event;

import java.util.List;
import java.util.Map;

/** A source of the event names that processor vendors publish. */
interface VendorEvents {
    /** The event on each PMU that has it; none if the name is unknown here. */
    List<EventSpec> find(String name);

    /** Every name, with its description. */
    Map<String, String> descriptions();
}
