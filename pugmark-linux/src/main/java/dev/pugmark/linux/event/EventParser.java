package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import java.util.ArrayList;
import java.util.List;

/** Reads lists of events. */
public final class EventParser {
    public List<EventGroup> parse(String list) {
        List<EventGroup> groups = new ArrayList<>();
        for (String text : list.split(",", -1)) {
            int colon = text.indexOf(':');
            EventSpec event = GenericEvents.find(colon < 0 ? text : text.substring(0, colon));
            if (event == null) {
                throw new PugmarkException("unknown event " + text);
            }
            groups.add(new EventGroup(
                    Modifiers.apply(event.named(text), colon < 0 ? "" : text.substring(colon + 1), true)));
        }
        return groups;
    }
}
