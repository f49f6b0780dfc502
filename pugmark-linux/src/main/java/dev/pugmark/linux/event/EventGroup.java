package dev.pugmark.linux.event;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Events that count at the same moments. The first is the leader; a lone event is a group of one. */
public record EventGroup(String name, List<EventSpec> members) {
    public EventGroup(EventSpec only) {
        this("", List.of(only));
    }

    public EventSpec leader() {
        return members.getFirst();
    }

    public EventGroup map(UnaryOperator<EventSpec> change) {
        List<EventSpec> changed = new ArrayList<>(members);
        changed.replaceAll(change);
        return new EventGroup(name, changed);
    }
}
