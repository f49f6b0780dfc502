package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.text.Execution;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/**
 * The methods and frames that our recorder read from managed runtimes, which samples name by number. Files in this
 * format must stay readable: docs/formats.md defines it. Thread-safe.
 */
public final class RuntimeNotes {
    /** "PMR1": the type of a note that holds entries, each of which starts with one of the tags below. */
    public static final long TYPE = 0x31524d50;

    public static final int METHOD = 1;
    public static final int FRAME = 2;
    public static final int REMARK = 3;

    /** In a frame's byte for its {@link Execution}. */
    public static final int UNCONFIRMED = 0x80;

    /** {@code file} is empty if it is not known. */
    public record Method(String name, String file) {}

    /**
     * A place in a method.
     *
     * @param line 0 if it is not known
     * @param outer the frame that it was inlined into, whose number is lower; else 0
     */
    public record Frame(int method, int line, Execution execution, boolean isConfirmed, int outer) {}

    private final Map<Integer, Method> methods = new ConcurrentHashMap<>();
    private final Map<Integer, Frame> frames = new ConcurrentHashMap<>();
    private final Set<String> remarks = new ConcurrentSkipListSet<>();

    public @Nullable Method method(int number) {
        return methods.get(number);
    }

    public @Nullable Frame frame(int number) {
        return frames.get(number);
    }

    /** What the recorder had to say about the runtimes. */
    public List<String> remarks() {
        return List.copyOf(remarks);
    }

    void absorb(Bytes entries) {
        HeapLimit.ADDRESSES.check(methods.size() + frames.size() + remarks.size());
        Cursor in = entries.cursor(0);
        while (in.remaining() > 0) {
            switch (in.u8()) {
                case METHOD -> methods.putIfAbsent(in.i32(), new Method(in.string(), in.string()));
                case FRAME -> absorbFrame(entries, in);
                case REMARK -> remarks.add(in.string());
                default -> {
                    return; // Padding, or entries of a later version.
                }
            }
        }
    }

    private void absorbFrame(Bytes entries, Cursor in) {
        int number = in.i32();
        int method = in.i32();
        int outer = in.i32();
        int line = in.u16();
        int how = in.u8();
        if (outer < 0 || outer >= number || method <= 0) {
            throw entries.damaged(0, "a note on frame " + number + " of a runtime names no method or no earlier frame");
        }
        Execution execution = Execution.forCode(how & ~UNCONFIRMED);
        frames.putIfAbsent(number, new Frame(method, line, execution, (how & UNCONFIRMED) == 0, outer));
    }
}
