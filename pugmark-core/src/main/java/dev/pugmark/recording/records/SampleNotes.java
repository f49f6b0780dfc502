package dev.pugmark.recording.records;

import java.nio.ByteBuffer;

/**
 * What our recorder adds to a sample: tagged notes at the end of the RAW field, after any bytes of the kernel. Other
 * tools step over that field, and a reader steps over a tag that it does not know. Files in this format must stay
 * readable: docs/formats.md defines it.
 */
public final class SampleNotes {
    /** How each unwound frame was found, and why the stack ends. */
    public static final int STACK = 1;
    /** For each unwound frame, a u32: its number in the notes on runtimes, or 0. */
    public static final int RUNTIME_FRAMES = 2;

    /** The most that notes take besides their content: the field's size, the padding and the total. */
    public static final int OVERHEAD = 4 + 7 + 2;
    /** A note's tag and length. */
    public static final int HEADER_SIZE = 3;

    static final int TOTAL_SIZE = 2;

    private static final int VERSION = 1;
    private static final int PADDING = 0;
    /** "PUGMARK" and a version, in {@code sig_data}: a field that is its user's, and idle without {@code sigtrap}. */
    private static final long MARK = 0x5055474d41524b00L;

    private static final int ATTR_SIZE_WITH_MARK = 128;

    private SampleNotes() {}

    /** The attr of samples that have notes. */
    public static EventAttr declaredIn(EventAttr attr) {
        return attr.with(AttrField.SAMPLE_TYPE, attr.sampleType() | SampleType.RAW)
                .with(AttrField.SIG_DATA, MARK | VERSION)
                .with(AttrField.SIZE, Math.max(attr.get(AttrField.SIZE), ATTR_SIZE_WITH_MARK));
    }

    /** 0 if the samples have no notes. */
    static int versionIn(EventAttr attr) {
        long mark = attr.get(AttrField.SIG_DATA);
        return attr.samples(SampleType.RAW) && (mark & ~0xffL) == MARK ? (int) (mark & 0xff) : 0;
    }

    /** Where the content of the note with this tag starts in the sample's bytes; -1 if it has none. */
    public static int find(SampleReader sample, SampleLayout layout, int tag) {
        if (layout.notesVersion() != VERSION) {
            return -1;
        }
        int end = sample.notesAt + sample.notesSize;
        for (int at = sample.notesAt; at < end && sample.bytes.u8(at) != PADDING; ) {
            int content = at + HEADER_SIZE;
            if (content > end || endOf(sample, content) > end) {
                throw sample.bytes.damaged(at, "a note runs past the end of its sample's notes");
            }
            if (sample.bytes.u8(at) == tag) {
                return content;
            }
            at = endOf(sample, content);
        }
        return -1;
    }

    /** Where the note ends whose content starts at {@code content}. */
    public static int endOf(SampleReader sample, int content) {
        return content + sample.bytes.u16(content - 2);
    }

    /** Starts a RAW field with the kernel's own bytes, if any. Returns the place to give to {@link #endField}. */
    public static int beginField(SampleReader sample, ByteBuffer out) {
        int field = out.position();
        out.putInt(sample.rawSize);
        for (int i = 0; i < sample.rawSize; i++) {
            out.put(sample.bytes.i8(sample.rawAt + i));
        }
        return field;
    }

    /** Returns the place to give to {@link #endNote}, once the content has been put. */
    public static int beginNote(int tag, ByteBuffer out) {
        return out.put((byte) tag).putShort((short) 0).position();
    }

    public static void endNote(int content, ByteBuffer out) {
        out.putShort(content - 2, (short) (out.position() - content));
    }

    public static void endField(int field, ByteBuffer out) {
        int notes = field + 4 + out.getInt(field);
        while ((out.position() + TOTAL_SIZE - field) % 8 != 0) {
            out.put((byte) PADDING);
        }
        out.putShort((short) (out.position() - notes));
        out.putInt(field, out.position() - field - 4);
    }
}
