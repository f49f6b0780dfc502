package dev.pugmark.linux.count;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.ring.Poller;
import dev.pugmark.linux.ring.Ring;
import dev.pugmark.linux.ring.RingSet;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleReader;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A thread that empties the rings of one sampled event into a callback. */
public final class SamplePump implements AutoCloseable {
    private static final int TICK_MILLIS = 50;

    /** What the thread works on, once the events are open. */
    private record Source(OpenEvents events, RingSet rings, Poller poller) {}

    private final Kernel kernel;
    private final BiConsumer<SampleReader, EventAttr> callback;
    private final CompletableFuture<Optional<Source>> source = new CompletableFuture<>();
    private final CompletableFuture<Integer> threadId = new CompletableFuture<>();
    private final AtomicLong lost = new AtomicLong();
    private final AtomicBoolean closing = new AtomicBoolean();
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final Thread thread;
    private volatile boolean stopped;
    private volatile @Nullable Object owner;
    private volatile @Nullable Throwable failure;

    public SamplePump(Kernel kernel, BiConsumer<SampleReader, EventAttr> callback) {
        this.kernel = kernel;
        this.callback = callback;
        thread = Thread.ofPlatform().name("pugmark-sampler").daemon().start(this::run);
    }

    /** Maps the rings. If this thread is among the sampled ones it is taken out, or its work would feed itself. */
    public void attach(OpenEvents events, int pages) {
        events.leaveOut(threadId.join());
        RingSet rings = new RingSet(events.ringSharings(), pages, kernel.pageSize());
        rings.redirect();
        source.complete(Optional.of(new Source(events, rings, events.poller(kernel))));
    }

    public long lost() {
        return lost.get();
    }

    /** Keeps {@code owner} from being collected, and so from closing the events, for as long as the thread runs. */
    public void keepReachable(Object owner) {
        this.owner = owner;
    }

    /** Waits, even if interrupted, until the callback has had every sample. The first call throws what it threw. */
    @Override
    public void close() {
        boolean first = !closing.getAndSet(true);
        if (first) {
            source.complete(Optional.empty());
            source.join().ifPresent(this::stop);
        }
        if (!Thread.currentThread().equals(thread)) {
            ended.join();
        }
        if (first) {
            Failures.rethrow(failure);
        }
    }

    private void stop(Source open) {
        try {
            open.events().disable();
        } finally {
            stopped = true;
            open.poller().wake();
        }
    }

    private void run() {
        try {
            pump();
        } finally {
            Reference.reachabilityFence(owner);
            ended.complete(true);
        }
    }

    private void pump() {
        threadId.complete(kernel.threadId());
        Source open = source.join().orElse(null);
        if (open == null) {
            return;
        }
        try (Poller poller = open.poller()) {
            EventAttr attr = open.events().list().getFirst().spec().attr();
            SampleLayout layout = SampleLayout.of(attr);
            ByteBuffer staging =
                    ByteBuffer.allocateDirect(open.rings().list().getFirst().capacity());
            Bytes records = Bytes.of(staging, ByteOrder.nativeOrder(), "a ring", 0);
            for (boolean last = false; !last; poller.await(last ? 0 : TICK_MILLIS)) {
                last = stopped;
                for (Ring ring : open.rings().list()) {
                    deliver(records, ring.drainTo(MemorySegment.ofBuffer(staging)), layout, attr);
                }
            }
            lost.accumulateAndGet(open.events().lostRecords(), Math::max);
        } catch (RuntimeException | Error e) {
            failure = e;
        }
    }

    private void deliver(Bytes records, int length, SampleLayout layout, EventAttr attr) {
        SampleReader sample = new SampleReader();
        for (int at = 0; at < length; at += Math.max(RecordType.HEADER_SIZE, records.u16(at + 6))) {
            if (records.i32(at) == RecordType.SAMPLE) {
                sample.read(records, at, layout);
                callback.accept(sample, attr);
            } else if (records.i32(at) == RecordType.LOST) {
                lost.addAndGet(records.i64(at + 16));
            }
        }
    }
}
