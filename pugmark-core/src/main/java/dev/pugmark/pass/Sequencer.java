package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Events;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordSorter;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.CallchainMarker;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.trace.source.RecordedTrace;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The part of the work that needs the records in order: it keeps the {@link Machine}, and ties each sample to it. */
final class Sequencer {
    private record Counter(long id, int tid) {}

    private final RecordSorter records;
    private final Events events;
    private final Machine machine;
    private final SpeFeed spe;
    private final CoreKinds cores;
    private final WaitNotes notes;
    private final boolean givesRecorded;
    private final @Nullable WaitFeed waits;
    private final Losses losses = new Losses();
    private final SampleReader sample = new SampleReader();
    private final DeferredSamples deferred = new DeferredSamples();
    private final Map<Counter, Long> lastValues = new HashMap<>();
    private final ArrayDeque<Batch> full = new ArrayDeque<>();
    private Batch filling = new Batch();
    private @Nullable Event lastEvent;
    private boolean lastEventIsPlain;
    private boolean lastEventIsGiven;
    private @Nullable ClockSpeed lastEventsSpeed;
    private boolean ended;
    private long lastTime;
    private Set<Integer> sideRecords = Set.of();

    /** Null if a trace is left undecoded. */
    private final @Nullable Supplier<TraceSequencer> newTrace;

    private @Nullable TraceSequencer trace;

    Sequencer(PerfData data, Machine machine, AnalysisOptions options, @Nullable Supplier<TraceSequencer> newTrace) {
        records = data.inTimeOrder();
        events = data.header().events();
        this.machine = machine;
        this.newTrace = options.timing().recorded() ? newTrace : null;
        spe = new SpeFeed(data, records, machine);
        cores = new CoreKinds(events, options.joinsCores());
        notes = data.header().notes().waits();
        givesRecorded = options.timing().recorded();
        waits = options.timing().needsWaits() ? new WaitFeed(data, options, machine, this::add) : null;
        trace = newTrace != null && givesRecorded && data.input().bare() != null ? newTrace.get() : null;
    }

    Sequencer including(Set<Integer> recordTypes) {
        sideRecords = recordTypes;
        return this;
    }

    /** For a pass that makes no batches. */
    void followToEnd() {
        while (records.next()) {
            RawRecord record = records.record();
            lastTime = Math.max(lastTime, records.time());
            if (record.type != RecordType.SAMPLE) {
                machine.apply(record, records.time());
            } else if (records.madeFor() == null) {
                takeTracepoint(record, events.of(record.bytes, record.at, RecordType.SAMPLE, record.size));
            } else if (notes.isLook(records.madeFor()) && machine.hasListeners()) {
                sample.read(record.bytes, record.at, records.madeFor().layout());
                machine.apply(sample.tid, WaitNotes.Look.in(sample));
            }
        }
        machine.end(lastTime);
    }

    private void takeTracepoint(RawRecord record, @Nullable Event event) {
        if (event != null && event.isTracepoint() && machine.hasListeners()) {
            sample.read(record.bytes, record.at, event.layout());
            machine.apply(event, sample);
        }
    }

    void close() {
        if (trace != null) {
            trace.close();
        }
    }

    CoreKinds cores() {
        return cores;
    }

    Losses losses() {
        return losses;
    }

    /** False if {@link #next} may have to wait for a pipe. */
    boolean isReady() {
        return ended || !full.isEmpty() || records.isReady();
    }

    /** Null at the end. A batch is cut short, even to nothing, when a pipe has no more for now. */
    @Nullable
    Batch next() {
        while (full.isEmpty() && !ended) {
            if (!records.next()) {
                ended = true;
                machine.end(lastTime);
                spe.finish();
                while (!deferred.isEmpty()) {
                    emit(deferred.releaseOldestThread(), null, null);
                }
                finishBatch();
            } else if (records.record().type == RecordType.SAMPLE) {
                lastTime = Math.max(lastTime, records.time());
                takeSample(records.record());
                if (filling.size > 0 && !records.isReady()) {
                    finishBatch();
                }
            } else {
                lastTime = Math.max(lastTime, records.time());
                takeOther(records.record());
                if (!records.isReady()) {
                    finishBatch();
                }
            }
        }
        return full.isEmpty() && trace != null ? trace.next() : full.poll();
    }

    private void takeOther(RawRecord record) {
        if (record.type == RecordType.CALLCHAIN_DEFERRED) {
            Event event = events.of(record.bytes, record.at, record.type, record.size);
            if (event != null) {
                sample.readSampleId(record.bytes, record.at, event.layout());
                emit(
                        deferred.release(sample.tid),
                        record.content(),
                        machine.task(sample.pid, sample.tid, Misc.KERNEL).user());
            }
        } else {
            if (newTrace != null && trace == null && RecordedTrace.isAnnouncedBy(record)) {
                trace = newTrace.get();
            }
            machine.apply(record, records.time());
            losses.apply(record);
            spe.take(record);
            if (!sideRecords.isEmpty() && sideRecords.contains(record.type)) {
                addSideRecord(record);
            }
        }
    }

    private void addSideRecord(RawRecord record) {
        Event event = events.of(record.bytes, record.at, record.type, record.size);
        if (event == null) {
            return;
        }
        Bytes content = record.content();
        SampleReader ids = SideRecord.idsOf(content, event);
        int tidAt = SideRecord.tidAt(record.type);
        Task task = tidAt == 0
                ? machine.knownTask(ids.pid, ids.tid)
                : machine.knownTask(content.i32(8), content.i32(tidAt));
        add(record.bytes, record.at, event, task, Batch.Extra.ofSideRecord(event, ids.time));
    }

    private void takeSample(RawRecord record) {
        Event madeFor = records.madeFor();
        if (madeFor != null) {
            sample.read(record.bytes, record.at, madeFor.layout());
            if (notes.isLook(madeFor)) {
                if (waits != null) {
                    waits.takeLook(record, madeFor, sample);
                }
            } else if (notes.isUnfinishedLook(madeFor)) {
                add(record.bytes, record.at, madeFor, machine.task(sample.pid, sample.tid, Misc.USER), null);
            } else if (givesRecorded) {
                add(record.bytes, record.at, madeFor, spe.taskOf(sample), null);
            }
            return;
        }
        Event event = events.of(record.bytes, record.at, RecordType.SAMPLE, record.size);
        if (event == null) {
            losses.countUnknownEvent();
            return;
        }
        if (event != lastEvent) {
            lastEvent = event;
            lastEventIsPlain =
                    !event.attr().samples(SampleType.READ) && !event.attr().is(AttrField.DEFER_CALLCHAIN);
            lastEventsSpeed = cores.speedOf(event);
            lastEventIsGiven = givesRecorded && !notes.isForWakeUps(event);
        }
        sample.readThread(record.bytes, record.at, event.layout());
        Task task = machine.task(sample.pid, sample.tid, sample.mode());
        if (waits != null) {
            sample.read(record.bytes, record.at, event.layout());
            Batch.Extra inWallTime = waits.takeSample(record, event, task, sample);
            if (inWallTime != null) {
                addOrHold(record, event, task, inWallTime);
            }
        }
        takeTracepoint(record, event);
        if (!lastEventIsGiven) {
            return;
        }
        if (lastEventsSpeed != null) {
            sample.read(record.bytes, record.at, event.layout());
            lastEventsSpeed.add(sample);
        }
        if (lastEventIsPlain) {
            add(record.bytes, record.at, event, task, null);
            return;
        }
        sample.read(record.bytes, record.at, event.layout());
        if (!event.attr().samples(SampleType.READ)) {
            addOrHold(record, event, task, new Batch.Extra(event, sample.period, null));
        }
        for (int i = 0; i < sample.counterCount; i++) {
            takeCounter(record, event, task, i);
        }
    }

    /** A sample that reads counters stands for each of them, with its growth since the last as the period. */
    private void takeCounter(RawRecord record, Event leader, Task task, int index) {
        Event member = leader.layout().reads(SampleType.READ_ID)
                ? events.withId(sample.counterId(index))
                : index == 0 ? leader : null;
        if (member == null) {
            losses.countUnknownEvent();
            return;
        }
        boolean perThread = leader.attr().is(AttrField.INHERIT) && leader.attr().samples(SampleType.TID);
        Long before = lastValues.put(
                new Counter(sample.counterId(index), perThread ? sample.tid : 0), sample.counterValue(index));
        long growth = sample.counterValue(index) - (before == null ? 0 : before);
        if (growth != 0) {
            // A counter that fell has started again, as when a thread's id is reused.
            addOrHold(
                    record,
                    leader,
                    task,
                    new Batch.Extra(member, growth > 0 ? growth : sample.counterValue(index), null));
        }
    }

    private void addOrHold(RawRecord record, Event event, Task task, Batch.Extra extra) {
        int length = sample.callchainLength;
        if (length < 2 || sample.callchain(length - 2) != CallchainMarker.USER_DEFERRED) {
            add(record.bytes, record.at, event, task, extra);
            return;
        }
        deferred.hold(
                new DeferredSamples.Held(record.bytes, record.at, event, task, extra, sample.callchain(length - 1)));
        if (deferred.isFull()) {
            emit(deferred.releaseOldestThread(), null, null);
        }
    }

    /** The user frames were walked on the way out of the kernel, so they belong to the mappings of that moment. */
    private void emit(List<DeferredSamples.Held> samples, @Nullable Bytes userFrames, @Nullable AddressSpace space) {
        for (DeferredSamples.Held held : samples) {
            if (userFrames != null && space != null && held.cookie() == userFrames.i64(8)) {
                Task task =
                        held.task().user() == space ? held.task() : held.task().withUser(space);
                add(
                        held.bytes(),
                        held.at(),
                        held.event(),
                        task,
                        new Batch.Extra(held.extra().event(), held.extra().period(), userFrames));
            } else {
                add(held.bytes(), held.at(), held.event(), held.task(), held.extra());
            }
        }
    }

    private void add(Bytes bytes, int at, Event event, Task task, Batch.@Nullable Extra extra) {
        filling.add(bytes, at, event, task, extra);
        if (filling.size == Batch.CAPACITY) {
            finishBatch();
        }
    }

    private void finishBatch() {
        if (trace != null) {
            trace.hold(filling);
        } else {
            full.add(filling);
        }
        filling = new Batch();
    }
}
