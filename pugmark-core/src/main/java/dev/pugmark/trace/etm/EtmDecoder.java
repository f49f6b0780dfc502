package dev.pugmark.trace.etm;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceEvent.Kind;
import org.jspecify.annotations.Nullable;

/** Decodes one chunk: the elements of a segment between two {@link Seam}s. */
final class EtmDecoder {
    private final EtmStream.Setup setup;
    private final EtmSegment segment;
    private final Elements elements;
    private final Output out;
    private final Follower follower;
    private final StraightRuns runs;
    private final FastPath fast;
    private final @Nullable Etm3Runs etm3;
    private final Seam end;
    private final boolean followsCode;
    /** Null once it is passed. Until then the elements are the earlier chunk's, and only set the state. */
    private @Nullable Seam start;

    private long timestamp;
    private boolean isFirstAddress = true;
    private boolean isInTransaction;

    /** {@code from} is 0 for the first chunk of a segment; else it is at an A-sync, as is {@code to} but for the last. */
    EtmDecoder(EtmStream.Setup setup, EtmSegment segment, long from, long to, long time) {
        this.setup = setup;
        this.segment = segment;
        elements = Elements.certain(segment.bytes(), setup.config(), from, setup.depth() != Trace.Depth.PACKETS);
        out = new Output(segment, setup, time);
        follower = new Follower(out, setup.config());
        runs = new StraightRuns(follower, out);
        start = from == 0 ? null : new Seam(from, setup.config());
        end = new Seam(to, setup.config());
        fast = new FastPath(elements, follower, out, to, setup.graphs().ofThisThread(setup.config()));
        followsCode = setup.depth() != Trace.Depth.ADDRESSES && setup.depth() != Trace.Depth.SYNC_POINTS;
        etm3 = followsCode && setup.config() instanceof Etm3Config config
                ? new Etm3Runs(follower, runs, out, config)
                : null;
    }

    /** False once the chunk is finished. */
    boolean decode(FlowBatch batch) {
        out.batch = batch;
        fast.use(setup.graphs().ofThisThread(setup.config()));
        if (start != null && !reachStart(start)) {
            return false;
        }
        while (!batch.isFull() || !(out.isSettled() || batch.isOverfull())) {
            Element element = elements.next();
            if (element.kind == Packet.ATOMS && followsCode && out.noted == null) {
                element = runAtoms(element);
            }
            if (element != null && !takeUnlessPast(element)) {
                if (out.noted != null) {
                    out.noted.notes.deliver(batch);
                }
                return false;
            }
        }
        out.settle();
        return true;
    }

    private boolean reachStart(Seam seam) {
        start = null;
        Element element = elements.next();
        while (!seam.liesBefore(element)) {
            boolean goesOn = takeUnlessPast(element);
            out.settle();
            out.batch.clear();
            if (!goesOn) {
                return false;
            }
            element = elements.next();
        }
        out.takeOver();
        follower.takeOver();
        return takeUnlessPast(element);
    }

    /** Returns the first element after them that is not done; null if there is none yet. */
    private @Nullable Element runAtoms(Element first) {
        Element element = first;
        while (element != null && element.kind == Packet.ATOMS && element.offset < end.cut) {
            out.offset = element.offset;
            element = fast.run(element);
            if (element != null && element.kind == Packet.ATOMS && element.offset < end.cut) {
                out.offset = element.offset;
                follower.atom((element.bits & 1) != 0);
                element.bits >>>= 1;
                element = --element.atoms == 0 ? null : element;
            }
        }
        return element;
    }

    private boolean takeUnlessPast(Element element) {
        if (end.liesBefore(element)) {
            return false;
        }
        out.offset = element.offset;
        if (out.noted != null) {
            out.noted.read(out.batch, element, segment.origin() + element.offset);
        }
        if (etm3 != null && etm3.take(element)) {
            return true;
        } else if (element.advances() || element.kind == Packet.ADDRESS || element.kind == Packet.CONTEXT) {
            takeFlow(element);
        } else {
            takeOther(element);
        }
        return element.kind != Packet.END;
    }

    private void takeFlow(Element element) {
        ArmContext context = element.kind == Packet.ATOMS ? null : element.context;
        if (element.kind == Packet.Q && followsCode) {
            runs.counted(element);
        }
        if (context != null && !element.repeatsContext) {
            follower.context(context);
        }
        if (!followsCode) {
            reportAddress(element);
            return;
        }
        switch (element.kind) {
            case ATOMS -> {
                for (int i = 0; i < element.atoms; i++) {
                    follower.atom((element.bits >> i & 1) != 0);
                }
            }
            case EXCEPTION -> runs.exception(element);
            case SOURCE_ADDRESS -> runs.sourceAddress(element.value, element.isThumb);
            default -> {
                if (element.kind == Packet.ADDRESS || (element.kind == Packet.Q && element.hasAddress)) {
                    follower.target(element.value, element.isThumb);
                }
            }
        }
    }

    private void reportAddress(Element element) {
        boolean hasAddress = switch (element.kind) {
            case ADDRESS, SOURCE_ADDRESS, WAYPOINT -> true;
            case EXCEPTION, Q -> element.hasAddress;
            default -> false;
        };
        if (hasAddress && (isFirstAddress || setup.depth() == Trace.Depth.ADDRESSES)) {
            isFirstAddress = false;
            out.batch.mark(Mark.ADDRESS, element.value, 0, null);
        }
    }

    private void takeOther(Element element) {
        switch (element.kind) {
            case TRACE_INFO -> {
                follower.traceInfo();
                isFirstAddress = true;
                timestamp = 0;
                if (element.flag && !isInTransaction) {
                    transaction(Kind.TRANSACTION_BEGIN, "transaction begin");
                }
            }
            case TRACE_ON -> traceOn(element);
            case TIMESTAMP -> {
                timestamp = element.value;
                // A timestamp of 0 says that the time is not known.
                if (timestamp != 0
                        && setup.config().hasTimestamps()
                        && out.setTime(setup.clock().applyAsLong(timestamp))) {
                    follower.forgetBlock();
                }
            }
            case CYCLE_COUNT -> out.addCycles(element.value);
            case EVENT ->
                out.event(
                        Kind.TRIGGER,
                        follower.address(),
                        element.value,
                        "events: 0x" + Long.toHexString(element.value));
            case INSTRUMENTATION ->
                out.event(
                        Kind.WRITE, follower.address(), element.value, "payload: 0x" + Long.toHexString(element.value));
            case TRANSACTION_START -> transaction(Kind.TRANSACTION_BEGIN, "transaction begin");
            case TRANSACTION_COMMIT -> transaction(Kind.TRANSACTION_COMMIT, "transaction commit");
            case TRANSACTION_FAILURE -> {
                transaction(Kind.TRANSACTION_ABORT, "transaction abort");
                follower.interrupt(follower.address());
            }
            case OVERFLOW -> lose(Gap.Cause.OVERFLOW, "the trace unit's buffer overflowed");
            case INVALID -> lose(Gap.Cause.DAMAGE, element.problem);
            case SKIPPED -> {
                if (element.offset != 0 || !segment.startsAnywhere()) {
                    boolean isAll = element.value == segment.bytes().size();
                    lose(
                            Gap.Cause.LOST,
                            Numbers.count(element.value, "byte")
                                    + (isAll ? " with no synchronisation point" : " before a synchronisation point")
                                    + " cannot be decoded");
                }
            }
            case DISCARD, END -> follower.forget();
            default -> {}
        }
    }

    /** Another thread may have come in while tracing was off, and the timestamp that tells comes late. */
    private void traceOn(Element element) {
        follower.stop();
        if (out.ownerRestsOnTime()) {
            long next = EtmStream.nextTimestamp(segment.bytes(), setup.config(), element.offset, timestamp);
            if (next != 0) {
                out.expectTime(setup.clock().applyAsLong(next));
            }
        }
    }

    private void transaction(Kind kind, String description) {
        isInTransaction = kind == Kind.TRANSACTION_BEGIN;
        out.event(kind, follower.address(), 0, description);
    }

    private void lose(Gap.Cause cause, String detail) {
        out.gap(cause, 0, null, null, detail);
        follower.forget();
    }
}
