package dev.pugmark.linux.record;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/** The real kernel, but for the event's type, its filter and its AUX area, which gets a piece of trace at each poll. */
final class Replay {
    /** No multiple of 8, so that buffers are padded, and packets straddle them. */
    private static final int ODD_PIECE = 3001;

    private final Kernel real = Kernel.real();
    private final int type;
    private final Path done;
    private final byte[] trace;
    private final boolean overwrites;
    Recorder recorder;
    /** How many bytes each poll adds. */
    int piece = ODD_PIECE;

    private MemorySegment page;
    private MemorySegment area;
    boolean isWritable;
    String filter;
    private long head;
    private int written;

    Replay(int type, byte[] trace, boolean overwrites, Path done) {
        this.type = type;
        this.done = done;
        this.trace = trace;
        this.overwrites = overwrites;
    }

    Kernel kernel() {
        return (Kernel) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Kernel.class}, (_, method, args) -> {
                    String name = method.getName();
                    if (name.equals("open")) {
                        args[0] = asDummy((byte[]) args[0]);
                    } else if (name.equals("map") && (long) args[1] != 0) {
                        isWritable = (boolean) args[3];
                        area = Arena.ofAuto().allocate((long) args[2], 8);
                        return area.address();
                    } else if (name.equals("unmap") && (long) args[0] == area.address()) {
                        return null;
                    } else if (name.equals("control") && args[1] == Kernel.Control.SET_FILTER) {
                        filter = Libc.text((long) args[2]);
                        return 0;
                    } else if (name.equals("poll")) {
                        writePiece();
                    }
                    Object result = method.invoke(real, args);
                    if (name.equals("map") && page == null) {
                        page = Libc.view((long) result, (long) args[2]);
                    }
                    return result;
                });
    }

    private byte[] asDummy(byte[] bytes) {
        EventAttr attr = EventAttr.read(Bytes.copyOf(bytes, ByteOrder.nativeOrder(), "attr"));
        return attr.type() != type
                ? bytes
                : attr.with(AttrField.TYPE, EventAttr.TYPE_SOFTWARE)
                        .with(AttrField.CONFIG, EventNames.DUMMY)
                        .toBytes(ByteOrder.nativeOrder());
    }

    private void writePiece() throws IOException {
        // In an area that is overwritten, the trace starts near the end, after older bytes.
        for (; overwrites && head < area.byteSize() - 5000; head++) {
            area.set(JAVA_BYTE, head, (byte) 6);
        }
        // perf finds the overlap of two snapshots without times only where the first is not padded.
        int size = overwrites ? piece & -8 : piece;
        for (int end = Math.min(trace.length, written + size); written < end; written++) {
            area.set(JAVA_BYTE, head++ % area.byteSize(), trace[written]);
        }
        page.set(JAVA_LONG, ControlPage.AUX_HEAD, overwrites ? head % area.byteSize() : head);
        if (written == trace.length) {
            Files.writeString(done, "");
        } else if (overwrites) {
            recorder.snapshot();
        }
    }
}
