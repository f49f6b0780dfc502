package dev.pugmark.linux.write;

import dev.pugmark.recording.records.EventAttr;
import java.util.List;

/**
 * An event as a recording describes it.
 *
 * @param ids the ids of its descriptors, by which records name it
 * @param groupSize for the leader of a group, the number of its members with itself; else 1
 */
public record RecordedEvent(String name, EventAttr attr, List<Long> ids, String groupName, int groupSize) {
    public RecordedEvent withAttr(EventAttr changed) {
        return new RecordedEvent(name, changed, ids, groupName, groupSize);
    }
}
