package dev.pugmark.linux.wait;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.SystemCallNames;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Looks at one blocked thread, and makes a {@link WaitNotes#UNFINISHED_LOOK} of it. For one thread. */
final class Looker implements AutoCloseable {
    /** What fits a record beside the rest. */
    private static final int LONGEST_COPY = 56 << 10;

    private static final int LONGEST_TEXT = 2048;
    private static final int ABI_64 = 2;
    private static final int WARM_UP_CALLS = 500;

    private final LongSupplier clock;
    private final boolean readsKernel;
    private final boolean hasOwnStops;
    private final Architecture arch = Platform.current().architecture();
    private final SystemCallNames calls = SystemCallNames.of(arch);
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(256);
    private final Arena arena = Arena.ofConfined();
    private final MemorySegment copy = arena.allocate(LONGEST_COPY, Long.BYTES);
    private final MemorySegment vectors = arena.allocate(JAVA_LONG, 4);
    private final MemorySegment readMemory = Libc.function("process_vm_readv");

    /** {@code hasOwnStops} is whether the timer stops threads, which is no wait of theirs, and no switch is exact. */
    Looker(LongSupplier clock, boolean readsKernel, boolean hasOwnStops) {
        this.hasOwnStops = hasOwnStops;
        this.clock = clock;
        this.readsKernel = readsKernel;
    }

    /** The first look loads classes, and a copy takes longer than many a wait lasts until its code is compiled. */
    static void warmUp(boolean readsKernel) {
        int pid = (int) ProcessHandle.current().pid();
        WatchedThread own = new WatchedThread(pid, pid);
        try (Looker looker = new Looker(System::nanoTime, readsKernel, false)) {
            for (int i = 0; i < WARM_UP_CALLS; i++) {
                looker.copyStack(pid, 0);
            }
            looker.lookAt(own, 0);
        } catch (IOException e) {
            // It was only a rehearsal.
        }
        own.closeFiles();
    }

    /** Whether the thread is still in the wait that was last seen. */
    boolean isAsSeen(WatchedThread thread) throws IOException {
        return thread.turns(scratch) == thread.lookedAtTurn;
    }

    /** Null if it is not blocked. {@code interval} is the time since it was last visited. */
    byte @Nullable [] lookAt(WatchedThread thread, long interval) throws IOException {
        long turn = thread.turns(scratch);
        long began = clock.getAsLong();
        WatchedThread.Stand stand = thread.stand(scratch);
        if (stand == null) {
            return null;
        }
        int size = copyStack(thread.tid, stand.stackPointer());
        long time = clock.getAsLong();
        if (hasOwnStops && (thread.isHeldByPtrace() || thread.turns(scratch) != turn)) {
            return null;
        }
        // If it has had no CPU meanwhile, the copy is good. Otherwise the reader decides, from the exact switches.
        long since = thread.hasStatistics && thread.turns(scratch) == turn ? time : began;
        thread.lookedAtTurn = turn;
        String call = stand.call() < 0
                ? ""
                : Objects.requireNonNullElse(calls.nameOf(stand.call()), "syscall_" + stand.call());
        String link = WaitTargets.of(call, stand.firstArgument(), stand.secondArgument(), thread.folder);
        String inKernel = readsKernel ? thread.kernelStack() : "";
        // These take longer to read, and a short wait should not lose its stack for them.
        boolean hasMoved = thread.turns(scratch) != turn;
        String kernelStack = hasMoved ? "" : inKernel;
        String target = hasMoved && WaitTargets.isOnDescriptor(call) && !link.equals(thread.lastTarget) ? "" : link;
        thread.lastTarget = link;
        Encoder raw = new Encoder()
                .u64(since)
                .u64(interval)
                .terminated(call)
                .terminated(cut(target))
                .terminated(cut(kernelStack));
        raw.zeros(-(raw.size() + Integer.BYTES) & 7);
        return encode(thread, stand, time, raw.toArray(), size);
    }

    @Override
    public void close() {
        arena.close();
    }

    private int copyStack(int tid, long stackPointer) {
        vectors.setAtIndex(JAVA_LONG, 0, copy.address());
        vectors.setAtIndex(JAVA_LONG, 1, LONGEST_COPY);
        vectors.setAtIndex(JAVA_LONG, 2, stackPointer);
        vectors.setAtIndex(JAVA_LONG, 3, LONGEST_COPY);
        return (int) Math.max(0, Libc.longOrErrno(readMemory, tid, vectors.address(), 1, vectors.address() + 16, 1, 0))
                & -8;
    }

    private byte[] encode(WatchedThread thread, WatchedThread.Stand stand, long time, byte[] raw, int size) {
        int sampleSize = 8 * (size == 0 ? 9 : 10) + Integer.BYTES + raw.length + size;
        ByteBuffer out = ByteBuffer.allocate(WaitNotes.CONTENT + sampleSize).order(ByteOrder.nativeOrder());
        long stackBit = bitOf(arch.stackPointer());
        long addressBit = bitOf(arch.programCounter());
        out.putInt(RecordType.EVENT_UPDATE).putShort((short) 0).putShort((short) out.capacity());
        out.putLong(WaitNotes.UNFINISHED_LOOK).putLong(stackBit | addressBit);
        out.putInt(RecordType.SAMPLE).putShort((short) Misc.USER).putShort((short) sampleSize);
        out.putLong(stand.address())
                .putInt(thread.pid)
                .putInt(thread.tid)
                .putLong(time)
                .putLong(0);
        out.putInt(raw.length).put(raw).putLong(ABI_64);
        out.putLong(stackBit < addressBit ? stand.stackPointer() : stand.address());
        out.putLong(stackBit < addressBit ? stand.address() : stand.stackPointer());
        out.putLong(size).put(copy.asSlice(0, size).asByteBuffer());
        return (size == 0 ? out : out.putLong(size)).array();
    }

    private long bitOf(int register) {
        int bit = 0;
        while (arch.sampledRegister(bit) != register) {
            bit++;
        }
        return 1L << bit;
    }

    /** Short enough in any encoding. */
    private static String cut(String text) {
        return text.length() > LONGEST_TEXT
                ? text.substring(0, text.chars().allMatch(c -> c < 128) ? LONGEST_TEXT : LONGEST_TEXT / 4)
                : text;
    }
}
