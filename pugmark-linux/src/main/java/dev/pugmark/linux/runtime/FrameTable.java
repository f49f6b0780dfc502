package dev.pugmark.linux.runtime;

import dev.pugmark.base.text.Execution;
import dev.pugmark.linux.keep.NoteRecords;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.perfdata.RuntimeNotes;
import it.unimi.dsi.fastutil.objects.Object2IntOpenHashMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Numbers the methods and frames of one file, and writes the notes that {@link RuntimeNotes} reads. For one thread. */
public final class FrameTable {
    private static final int LONGEST_TEXT = 4000;
    /** With one more entry, a record stays below the most that its size can say. */
    private static final int FULL_RECORD = 32 << 10;

    private static final int LAST_LINE = 0xffff;
    private static final int MOST_NAME_CHARS = 32 << 20;
    private static final int MOST_FRAMES = 2 << 20;
    private static final int NO_METHOD = Integer.MAX_VALUE;

    private final Consumer<ByteBuffer> sink;
    private final Object2IntOpenHashMap<String> methods = new Object2IntOpenHashMap<>();
    private final Object2IntOpenHashMap<Frame> numbers = new Object2IntOpenHashMap<>();
    private final List<Frame> frames = new ArrayList<>();
    private @Nullable Encoder record;
    private int lastMethod;
    private int nameChars;
    private boolean isFull;

    /** A class, since a record's {@code equals} is slow to link. */
    private static final class Frame {
        final int method;
        final int line;
        final int how;
        final int outer;
        int unconfirmed;
        int depth;

        Frame(int method, int line, int how, int outer) {
            this.method = method;
            this.line = line;
            this.how = how;
            this.outer = outer;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Frame frame
                    && method == frame.method
                    && line == frame.line
                    && how == frame.how
                    && outer == frame.outer;
        }

        @Override
        public int hashCode() {
            return ((method * 8191 + outer) * 8191 + line) * 31 + how;
        }
    }

    /** {@code sink} gets whole records. */
    public FrameTable(Consumer<ByteBuffer> sink) {
        this.sink = sink;
    }

    /** {@code file} may be empty. */
    public int method(String name, String file) {
        String key = fitted(name) + '\0' + fitted(file);
        int number = methods.getInt(key);
        if (number == 0) {
            nameChars += key.length();
            if (nameChars > MOST_NAME_CHARS) {
                methods.clear(); // A name that comes again gets a second number.
                nameChars = key.length();
            }
            number = ++lastMethod;
            methods.put(key, number);
            entry(RuntimeNotes.METHOD).u32(number).terminated(fitted(name)).terminated(fitted(file));
        }
        return number;
    }

    /** {@code outer} is the frame that this one is inlined into, or 0. */
    public int frame(int method, int line, Execution execution, int outer) {
        return numberOf(new Frame(method, line < 0 || line > LAST_LINE ? 0 : line, execution.code(), outer));
    }

    /** A frame that is no method of the program. */
    public int frame(String name, Execution execution) {
        return frame(method(name, ""), 0, execution, 0);
    }

    /** A frame of a method that cannot be known. No note has its method's number, so it has no name. */
    public int unnamed() {
        return frame(NO_METHOD, 0, Execution.COMPILED, 0);
    }

    /** The number of frames from this one to the outermost that it is inlined into; 0 for no frame. */
    public int depthOf(int number) {
        return number == 0 ? 0 : frames.get(number - 1).depth;
    }

    /** The same frame, marked as one that may not be what ran. */
    public int unconfirmed(int number) {
        if (number == 0) {
            return 0;
        }
        Frame frame = frames.get(number - 1);
        if (frame.unconfirmed == 0) {
            frame.unconfirmed = numberOf(new Frame(
                    frame.method, frame.line, frame.how | RuntimeNotes.UNCONFIRMED, unconfirmed(frame.outer)));
        }
        return frame.unconfirmed;
    }

    /** Stores a line for whoever reads the recording. */
    public void remark(String text) {
        entry(RuntimeNotes.REMARK).terminated(fitted(text));
    }

    /** Call it before writing the samples that use the new numbers. */
    public void flush() {
        if (record != null) {
            sink.accept(record.endRecord(0).toBuffer());
            record = null;
        }
    }

    private int numberOf(Frame frame) {
        int number = numbers.getInt(frame);
        if (number == 0 && frames.size() >= MOST_FRAMES && (frame.method != NO_METHOD || frame.outer != 0)) {
            if (!isFull) {
                isFull = true;
                remark("over " + MOST_FRAMES + " different frames of runtimes were sampled, which is the limit,"
                        + " so later ones have no names");
            }
            return unnamed();
        } else if (number == 0) {
            frame.depth = depthOf(frame.outer) + 1;
            frames.add(frame);
            number = frames.size();
            numbers.put(frame, number);
            entry(RuntimeNotes.FRAME)
                    .u32(number)
                    .u32(frame.method)
                    .u32(frame.outer)
                    .u16(frame.line)
                    .u8(frame.how);
        }
        return number;
    }

    private Encoder entry(int tag) {
        if (record != null && record.size() > FULL_RECORD) {
            flush();
        }
        if (record == null) {
            record = NoteRecords.begin(RuntimeNotes.TYPE);
        }
        return record.u8(tag);
    }

    private static String fitted(String text) {
        return (text.length() > LONGEST_TEXT ? text.substring(0, LONGEST_TEXT) + "[cut]" : text).replace('\0', '?');
    }
}
