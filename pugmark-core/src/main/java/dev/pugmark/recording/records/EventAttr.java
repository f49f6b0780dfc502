package dev.pugmark.recording.records;

import dev.pugmark.base.bytes.Bytes;
import java.nio.ByteOrder;
import java.util.EnumMap;

/** An immutable {@code perf_event_attr}. Fields past the size that it was written with are zero. */
public final class EventAttr {
    public static final int TYPE_HARDWARE = 0;
    public static final int TYPE_SOFTWARE = 1;
    public static final int TYPE_TRACEPOINT = 2;
    public static final int TYPE_HW_CACHE = 3;
    public static final int TYPE_RAW = 4;
    public static final int TYPE_BREAKPOINT = 5;
    /** Of the events that are made from a hardware trace and count nothing. */
    public static final int TYPE_SYNTHESIZED = Integer.MIN_VALUE;
    /** The size of the first published attr. */
    public static final int MINIMUM_SIZE = 64;

    public static final EventAttr ZERO = new EventAttr(new EnumMap<>(AttrField.class));

    private final EnumMap<AttrField, Long> values;
    private final long sampleType;
    private final boolean sampleIdAll;

    private EventAttr(EnumMap<AttrField, Long> values) {
        this.values = values;
        this.sampleType = get(AttrField.SAMPLE_TYPE);
        this.sampleIdAll = is(AttrField.SAMPLE_ID_ALL);
    }

    /** Reads an attr that fills {@code bytes}. */
    public static EventAttr read(Bytes bytes) {
        bytes.require(0, MINIMUM_SIZE);
        EnumMap<AttrField, Long> values = new EnumMap<>(AttrField.class);
        for (AttrField field : AttrField.values()) {
            if (bytes.contains(field.offset, field.size)) {
                values.put(
                        field,
                        (bytes.unsigned(field.offset, field.size) >>> field.shift(bytes.order())) & field.mask());
            }
        }
        return new EventAttr(values);
    }

    public long get(AttrField field) {
        return values.getOrDefault(field, 0L);
    }

    public boolean is(AttrField flag) {
        return get(flag) != 0;
    }

    public EventAttr with(AttrField field, long value) {
        EnumMap<AttrField, Long> changed = new EnumMap<>(values);
        changed.put(field, value & field.mask());
        return new EventAttr(changed);
    }

    /** The struct as the kernel takes it, {@link AttrField#SIZE} bytes long. */
    public byte[] toBytes(ByteOrder order) {
        byte[] bytes = new byte[(int) get(AttrField.SIZE)];
        values.forEach((field, value) -> {
            long word = value << field.shift(order);
            for (int i = 0; i < field.size && field.offset + field.size <= bytes.length; i++) {
                int place = order == ByteOrder.LITTLE_ENDIAN ? i : field.size - 1 - i;
                bytes[field.offset + place] |= (byte) (word >>> (8 * i));
            }
        });
        return bytes;
    }

    public int type() {
        return (int) get(AttrField.TYPE);
    }

    public long config() {
        return get(AttrField.CONFIG);
    }

    public long sampleType() {
        return sampleType;
    }

    /** Whether samples have any of the {@link SampleType} fields. */
    public boolean samples(long fields) {
        return (sampleType & fields) != 0;
    }

    /** The bytes of sample id at the end of a record that is not a sample. */
    public int sampleIdSize() {
        return sampleIdAll ? 8 * Long.bitCount(sampleType & SampleType.SAMPLE_ID_FIELDS) : 0;
    }

    /** Where the time lies in a record of the kernel, from its start; -1 if it has none. */
    public int timeOffset(int recordType, int recordSize) {
        if (!samples(SampleType.TIME)) {
            return -1;
        }
        if (recordType == RecordType.SAMPLE) {
            return wordsAfterHeader(SampleType.IDENTIFIER | SampleType.IP | SampleType.TID);
        }
        return sampleIdAll ? recordSize - sampleIdSize() + (samples(SampleType.TID) ? 8 : 0) : -1;
    }

    /** Where the event's id lies in a record of the kernel, from its start; -1 if it has none. */
    public int idOffset(int recordType, int recordSize) {
        boolean isSample = recordType == RecordType.SAMPLE;
        if (!samples(SampleType.IDENTIFIER | SampleType.ID) || !(isSample || sampleIdAll)) {
            return -1;
        }
        if (samples(SampleType.IDENTIFIER)) {
            return isSample ? RecordType.HEADER_SIZE : recordSize - 8;
        }
        return isSample
                ? wordsAfterHeader(SampleType.IP | SampleType.TID | SampleType.TIME | SampleType.ADDR)
                : recordSize - wordsAfterHeader(SampleType.STREAM_ID | SampleType.CPU);
    }

    private int wordsAfterHeader(long fields) {
        return RecordType.HEADER_SIZE + 8 * Long.bitCount(sampleType & fields);
    }
}
