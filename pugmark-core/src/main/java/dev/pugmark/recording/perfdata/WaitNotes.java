package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleNotes;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import org.jspecify.annotations.Nullable;

/**
 * What our recorder saw of waiting threads. A look at one is a sample inside a note, so that other tools, and readers
 * that want no waits, see only the samples of events. Files in this format must stay readable: docs/formats.md defines it.
 */
public final class WaitNotes {
    /** "PMW1": then a sample in the layout of {@link #LOOK_ATTR}. */
    public static final long LOOK = 0x31574d50;

    /** "PMW0": a look that still has its registers, whose mask is in place of the id, and its stack. It is in no file. */
    public static final long UNFINISHED_LOOK = 0x30574d50;

    /** "PMW2": then when the recording began, and the index of the event that is there only for wake-ups, or -1. */
    public static final long BEGIN = 0x32574d50;

    /** "PMW3": then until when the recording has lasted. The last one counts. */
    public static final long END = 0x33574d50;

    /** "PMW4": then the nanoseconds between the visits of a timer, from which the switches were estimated. */
    public static final long TIMER = 0x34574d50;

    /** Where a note's content starts. */
    public static final int CONTENT = 24;

    public static final EventAttr LOOK_ATTR = EventAttr.ZERO
            .with(AttrField.TYPE, EventAttr.TYPE_SOFTWARE)
            .with(AttrField.SAMPLE_ID_ALL, 1)
            .with(
                    AttrField.SAMPLE_TYPE,
                    SampleType.IP | SampleType.TID | SampleType.TIME | SampleType.CALLCHAIN | SampleType.RAW);

    /**
     * The raw field of a look. Its time is that at which the stack had been copied.
     *
     * @param since when the copying began
     * @param interval the time since the thread was last looked at: a shorter wait stands for as much
     * @param systemCall empty if it is in none
     * @param waitsOn a kind such as futex, pipe, socket, file, child or timer, and maybe which; empty if nothing shows it
     * @param kernelStack lines such as {@code do_nanosleep+0x6e}, innermost first
     */
    public record Look(long since, long interval, String systemCall, String waitsOn, String kernelStack) {
        public static Look in(SampleReader sample) {
            Cursor in = sample.bytes.slice(sample.rawAt, sample.rawSize).cursor(0);
            return new Look(in.i64(), in.i64(), in.string(), in.string(), in.string());
        }
    }

    private final Event looks = new Event(0, SampleNotes.declaredIn(LOOK_ATTR), new long[0]);
    private @Nullable Event unfinishedLooks;
    private volatile long begin;
    private volatile long end;
    private volatile long timerInterval;
    private volatile int wakeUpEvent = -1;

    /** When the recorder began to watch; 0 if it did not. */
    public long begin() {
        return begin;
    }

    /** How long it is known to have lasted; 0 if that is not noted. */
    public long end() {
        return end;
    }

    /** 0 if the switches are the kernel's. */
    public long timerInterval() {
        return timerInterval;
    }

    public boolean isLook(Event event) {
        return event == looks;
    }

    public boolean isUnfinishedLook(Event event) {
        return event == unfinishedLooks;
    }

    /** Whether the user did not ask for an event, and only waits are made of it. */
    public boolean isForWakeUps(Event event) {
        return event.index() == wakeUpEvent;
    }

    /** The event of the sample inside a record; null unless that is a look. */
    @Nullable
    Event eventInside(RawRecord record) {
        if (record.type != RecordType.EVENT_UPDATE || record.size < CONTENT + RecordType.HEADER_SIZE) {
            return null;
        }
        Bytes note = record.content();
        long type = note.i64(8);
        if (type != LOOK && type != UNFINISHED_LOOK) {
            return null;
        } else if (note.i32(CONTENT) != RecordType.SAMPLE || note.u16(CONTENT + 6) != record.size - CONTENT) {
            throw note.damaged(0, "the note on a waiting thread does not hold one sample");
        } else if (type == UNFINISHED_LOOK && unfinishedLooks == null) {
            unfinishedLooks = new Event(
                    0,
                    LOOK_ATTR
                            .with(
                                    AttrField.SAMPLE_TYPE,
                                    LOOK_ATTR.sampleType() | SampleType.REGS_USER | SampleType.STACK_USER)
                            .with(AttrField.SAMPLE_REGS_USER, note.i64(16)),
                    new long[0]);
        }
        return type == LOOK ? looks : unfinishedLooks;
    }

    void absorb(long type, Bytes update) {
        if (type == BEGIN) {
            begin = update.i64(CONTENT);
            wakeUpEvent = (int) update.i64(CONTENT + 8);
        } else if (type == TIMER) {
            timerInterval = update.i64(CONTENT);
        } else if (type == END) {
            end = update.i64(CONTENT);
        }
    }
}
