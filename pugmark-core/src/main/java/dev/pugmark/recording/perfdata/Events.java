package dev.pugmark.recording.perfdata;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A recording's events, and which of them a record belongs to. Only {@link #list} is safe on other threads. */
public final class Events {
    private static final int MAX_EVENTS = 1 << 15;

    private final List<Event> list = new CopyOnWriteArrayList<>();
    private final Long2ObjectOpenHashMap<Event> byId = new Long2ObjectOpenHashMap<>();
    private @Nullable Event first;
    private boolean several;
    private long idCount;

    public List<Event> list() {
        return Collections.unmodifiableList(list);
    }

    public @Nullable Event withId(long id) {
        return several ? byId.get(id) : first;
    }

    /** The event of a record of the kernel; null if its id is not in the header. */
    public @Nullable Event of(Bytes bytes, int at, int type, int size) {
        if (!several || first == null) {
            return first;
        }
        int idOffset = first.attr().idOffset(type, size);
        if (idOffset < RecordType.HEADER_SIZE || idOffset + 8 > size) {
            return first;
        }
        long id = bytes.i64(at + idOffset);
        Event event = byId.get(id);
        // Tools give the records that they make up an id of 0, or a stale one.
        return event == null && (id == 0 || type != RecordType.SAMPLE) ? first : event;
    }

    /** Adds an event whose samples are made from a hardware trace. */
    public Event addSynthesized(EventAttr attr, String name) {
        Event event = new Event(list.size(), attr, new long[0]);
        event.rename(name);
        event.isDecoded = true;
        list.add(event);
        return event;
    }

    /** Adds an event of the file. */
    public Event add(EventAttr attr, long[] ids) {
        if (list.size() == MAX_EVENTS) {
            throw new PugmarkException("the recording has more than " + MAX_EVENTS
                    + " events, which is the limit; record fewer at a time");
        }
        idCount += ids.length;
        HeapLimit.EVENT_IDS.check(idCount);
        Event event = new Event(list.size(), attr, ids);
        list.add(event);
        for (long id : ids) {
            byId.put(id, event);
        }
        first = list.getFirst();
        several = list.size() > 1;
        return event;
    }

    /** If these are a known event's attr and one of its ids, gives it the others too: a pipe sends many ids in parts. */
    boolean extend(EventAttr attr, long[] ids) {
        Event known = ids.length < 2 || ids[0] == 0 ? null : byId.get(ids[0]);
        if (known == null
                || !Arrays.equals(
                        known.attr().toBytes(ByteOrder.LITTLE_ENDIAN), attr.toBytes(ByteOrder.LITTLE_ENDIAN))) {
            return false;
        }
        for (int i = 1; i < ids.length; i++) {
            addId(known.index(), ids[i]);
        }
        return true;
    }

    void addId(long eventIndex, long id) {
        if (eventIndex >= 0 && eventIndex < list.size()) {
            HeapLimit.EVENT_IDS.check(++idCount);
            byId.put(id, list.get((int) eventIndex));
        }
    }

    /** Whether the samples of some event have one of these fields. */
    public boolean anySamples(long fields) {
        return list().stream().anyMatch(event -> event.attr().samples(fields));
    }
}
