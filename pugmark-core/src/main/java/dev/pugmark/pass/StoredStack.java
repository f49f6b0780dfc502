package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.CallchainMarker;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleNotes;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.unwind.ManagedRuntime;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.stack.unwind.UnwoundStack;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The user's stack in a sample that was unwound while recording. Its frames end the sample's call chain, where any tool
 * finds them. What a chain cannot say is in one of its {@link SampleNotes}, or from 0.1.0 in a trailer after the last field. Both
 * must stay readable: docs/formats.md defines it. An instance is reused from sample to sample.
 */
public final class StoredStack {
    /** The bytes {@code PMUW}, then the version. */
    private static final long TRAILER_MARK = 0x504d555701L;

    private static final int TRAILER_MARK_SIZE = 5;
    /** The reason and the number of frames. */
    private static final int HEADER_SIZE = 3;

    private static final int METHOD_MASK = 0x0f;
    private static final int RETURN_ADDRESS = 0x80;
    /** The chain holds the address before the return address, so that perf too names the call and not what follows. */
    private static final int LESS_ONE = 0x40;

    private static final int LONGEST_RUN = 255;
    /** With room for the note that holds a look at a waiting thread. */
    private static final int LARGEST_RECORD = 0xfff8 - WaitNotes.CONTENT;

    private Bytes bytes = Bytes.EMPTY;
    private int framesAt;
    private int managedAt;
    private byte[] notes = new byte[128];
    private int size;
    private @Nullable StackEnd end;

    StoredStack() {}

    /** False if the sample has no such stack that we know: its chain is then read as any other. */
    boolean read(SampleReader fields, SampleLayout layout) {
        int note = SampleNotes.find(fields, layout, SampleNotes.STACK);
        if (note >= 0) {
            read(fields, note, SampleNotes.endOf(fields, note));
        } else if (hasTrailer(fields)) {
            read(fields, fields.fieldsEnd() + TRAILER_MARK_SIZE, fields.recordEnd());
        } else {
            return false;
        }
        managedAt = SampleNotes.find(fields, layout, SampleNotes.RUNTIME_FRAMES);
        if (managedAt >= 0 && SampleNotes.endOf(fields, managedAt) - managedAt < Integer.BYTES * size) {
            throw bytes.damaged(managedAt, "the note on a runtime's frames is shorter than the sample's stack");
        }
        return true;
    }

    /** The frame's number in the notes on runtimes, or 0. */
    int managedFrame(int index) {
        return managedAt < 0 ? 0 : bytes.i32(managedAt + Integer.BYTES * index);
    }

    /** As {@link #managedFrame}, for the user's innermost frame of any sample. */
    static int managedLeaf(SampleReader fields, SampleLayout layout) {
        int note = SampleNotes.find(fields, layout, SampleNotes.RUNTIME_FRAMES);
        return note < 0 || SampleNotes.endOf(fields, note) - note < Integer.BYTES ? 0 : fields.bytes.i32(note);
    }

    private static boolean hasTrailer(SampleReader fields) {
        if (fields.recordEnd() - fields.fieldsEnd() < Long.BYTES) {
            return false;
        }
        long word = fields.bytes.i64(fields.fieldsEnd());
        long inOrder = fields.bytes.order() == ByteOrder.BIG_ENDIAN ? word : Long.reverseBytes(word);
        return inOrder >>> (8 * HEADER_SIZE) == TRAILER_MARK;
    }

    private void read(SampleReader fields, int from, int to) {
        bytes = fields.bytes;
        if (to - from < HEADER_SIZE) {
            throw bytes.damaged(from, "the note on a sample's stack is cut short");
        }
        end = StackEnd.forCode(bytes.u8(from));
        size = bytes.u16(from + 1);
        if (size > fields.callchainLength) {
            throw bytes.damaged(from, "a sample has notes on " + size + " frames, which is more than it holds");
        }
        readNotes(from + HEADER_SIZE, to);
        framesAt = fields.callchainAt + 8 * (fields.callchainLength - size);
    }

    private void readNotes(int from, int to) {
        notes = size <= notes.length ? notes : new byte[size];
        for (int at = from, done = 0; done < size; at += 2) {
            int run = at + 2 <= to ? bytes.u8(at) : 0;
            if (run == 0 || run > size - done) {
                throw bytes.damaged(at, "the notes of a sample do not match its " + size + " frames");
            }
            Arrays.fill(notes, done, done + run, bytes.i8(at + 1));
            done += run;
        }
    }

    int size() {
        return size;
    }

    long address(int index) {
        return bytes.i64(framesAt + 8 * index) + ((notes[index] & LESS_ONE) != 0 ? 1 : 0);
    }

    boolean isReturnAddress(int index) {
        return (notes[index] & RETURN_ADDRESS) != 0;
    }

    /** A method of a later version counts as the recorded chain, which it is part of. */
    UnwindMethod method(int index) {
        UnwindMethod method = UnwindMethod.forCode(notes[index] & METHOD_MASK);
        return method == null ? UnwindMethod.KERNEL : method;
    }

    /** Null for a reason of a later version. */
    @Nullable
    StackEnd end() {
        return end;
    }

    /** The index of the marker that begins the user's part of the chain; the chain's length if there is none. */
    static int userMarkerIn(SampleReader fields) {
        int index = 0;
        while (index < fields.callchainLength && fields.callchain(index) != CallchainMarker.USER) {
            index++;
        }
        return index;
    }

    /**
     * Unwinds a sample that has a call chain, registers and a stack copy, and appends it to {@code out} with notes
     * in place of the last two. {@code out} is in the sample's byte order, and has room for a record of any size.
     *
     * @param runtime that of the sample's process, if it has one
     * @return whether the process's memory was needed, which is of use only soon after the sample
     */
    public static boolean write(ResolvedSample sample, @Nullable ManagedRuntime runtime, ByteBuffer out) {
        SampleReader fields = sample.fields();
        UnwoundStack frames = sample.stackBuilder().unwound();
        frames.clear();
        StackEnd end =
                Misc.isGuest(fields.mode()) ? null : sample.stackBuilder().walk(sample, sample.layout(), runtime);

        int kept = frames.size() == 0 ? fields.callchainLength : userMarkerIn(fields);
        int chainEnd = fields.callchainAt + 8 * fields.callchainLength;
        int copyStart = fields.userRegistersAt - 8;
        int copied = (int) fields.bytes.i64(fields.stackAt - 8);
        int copyEnd = fields.stackAt + (copied == 0 ? 0 : copied + 8);
        int fixed =
                fields.fieldsEnd() - fields.recordAt() - (copyEnd - copyStart) - 8 * (fields.callchainLength - kept);
        int room = LARGEST_RECORD - fixed - 8 - SampleNotes.OVERHEAD - 2 * SampleNotes.HEADER_SIZE - HEADER_SIZE;
        int count = Math.clamp(room / (runtime == null ? 10 : 14), 0, frames.size());
        end = count < frames.size() ? StackEnd.CHAIN_TOO_SHORT : end;

        int start = out.position();
        copy(fields.bytes, fields.recordAt(), fields.callchainAt - 8, out);
        out.putLong(kept + (count == 0 ? 0L : count + 1L));
        copy(fields.bytes, fields.callchainAt, fields.callchainAt + 8 * kept, out);
        if (count > 0) {
            out.putLong(CallchainMarker.USER);
        }
        for (int i = 0; i < count; i++) {
            out.putLong(frames.address(i) - ((note(frames, i) & LESS_ONE) != 0 ? 1 : 0));
        }
        int field = SampleNotes.beginField(fields, out);
        writeNote(frames, count, end, out);
        if (runtime != null) {
            writeManagedFrames(frames, count, out);
        }
        SampleNotes.endField(field, out);
        copy(
                fields.bytes,
                sample.layout().has(SampleType.RAW) ? fields.rawAt + fields.rawSize : chainEnd,
                copyStart,
                out);
        copy(fields.bytes, copyEnd, fields.fieldsEnd(), out);
        out.putShort(start + 6, (short) (out.position() - start));
        return sample.stackBuilder().wantedMemory();
    }

    private static void writeNote(UnwoundStack frames, int count, @Nullable StackEnd end, ByteBuffer out) {
        int content = SampleNotes.beginNote(SampleNotes.STACK, out);
        out.put((byte) (end == null ? 0 : end.code())).putShort((short) count);
        for (int first = 0, next = 0; first < count; first = next) {
            int note = note(frames, first);
            while (next < count && next - first < LONGEST_RUN && note(frames, next) == note) {
                next++;
            }
            out.put((byte) (next - first)).put((byte) note);
        }
        SampleNotes.endNote(content, out);
    }

    private static void writeManagedFrames(UnwoundStack frames, int count, ByteBuffer out) {
        int start = out.position();
        int content = SampleNotes.beginNote(SampleNotes.RUNTIME_FRAMES, out);
        int any = 0;
        for (int i = 0; i < count; i++) {
            out.putInt(frames.managedFrame(i));
            any |= frames.managedFrame(i);
        }
        SampleNotes.endNote(content, out);
        if (any == 0) {
            out.position(start);
        }
    }

    /** Each address is stored as {@code perf script} prints it: those of the kernel's walk as they are. */
    private static int note(UnwoundStack frames, int index) {
        UnwindMethod method = frames.method(index);
        if (!frames.isReturnAddress(index)) {
            return method.code();
        }
        return method.code() | RETURN_ADDRESS | (method == UnwindMethod.KERNEL ? 0 : LESS_ONE);
    }

    private static void copy(Bytes bytes, int from, int to, ByteBuffer out) {
        for (int at = from; at < to; at += 8) {
            out.putLong(bytes.i64(at));
        }
    }
}
