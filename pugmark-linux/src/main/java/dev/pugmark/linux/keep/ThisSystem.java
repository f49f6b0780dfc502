package dev.pugmark.linux.keep;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.ring.Ring;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.machine.identity.RunningSystem;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/** Answers for the readers, which make no system calls of their own. */
public final class ThisSystem implements RunningSystem {
    private static final long GET_VERSION = 0x80087601L;
    private static final int WITHOUT_WAITING = 0x800;

    /** For {@link java.util.ServiceLoader}. */
    public ThisSystem() {}

    @Override
    public long generationOf(String path) {
        try (Arena arena = Arena.ofConfined()) {
            int fd = Libc.invoke("open", arena.allocateFrom(path).address(), WITHOUT_WAITING | Handle.CLOSE_ON_EXEC);
            if (fd < 0) {
                return 0;
            }
            MemorySegment generation = arena.allocate(JAVA_LONG);
            Libc.invoke("ioctl", fd, GET_VERSION, generation.address());
            Libc.invoke("close", fd);
            return Integer.toUnsignedLong(generation.get(JAVA_INT, 0));
        }
    }

    /** An event that follows mappings reports that of its own ring, with the time. */
    @Override
    public long eventClock() {
        EventAttr attr = EventSpec.dummy()
                .with(AttrField.MMAP_DATA, 1)
                .with(AttrField.SAMPLE_ID_ALL, 1)
                .with(AttrField.SAMPLE_TYPE, SampleType.TIME)
                .attr();
        try {
            Kernel kernel = Kernel.real();
            int fd = kernel.open(attr.toBytes(ByteOrder.nativeOrder()), Target.SELF, Target.ANY, -1, false);
            return fd < 0 ? 0 : timeOfOwnRing(new Descriptor(kernel, fd));
        } catch (PugmarkException e) {
            return 0;
        }
    }

    private static long timeOfOwnRing(Descriptor event) {
        try (event;
                Ring ring = new Ring(event, 1, false);
                Arena arena = Arena.ofConfined()) {
            MemorySegment records = arena.allocate(ring.capacity(), Long.BYTES);
            int length = ring.drainTo(records);
            return length == 0 ? 0 : records.get(JAVA_LONG, length - Long.BYTES);
        }
    }
}
