package dev.pugmark.trace.coresight;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.TimeConversion;
import dev.pugmark.trace.coresight.CsEtmInfo.Unit;
import dev.pugmark.trace.etm.EtmConfig;
import dev.pugmark.trace.etm.EtmSegment;
import dev.pugmark.trace.etm.EtmStream;
import dev.pugmark.trace.etm.StreamBytes;
import dev.pugmark.trace.etm.UnitConfig;
import dev.pugmark.trace.flow.Timeline;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceBytes;
import dev.pugmark.trace.flow.TraceKind;
import dev.pugmark.trace.flow.TraceRecords;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Arm CoreSight in a recording by perf, simpleperf or us: the {@code cs_etm} event. */
public final class CsEtmRecording implements TraceKind {
    @Override
    public int type() {
        return 3;
    }

    @Override
    public String name() {
        return "Arm CoreSight";
    }

    @Override
    public EventAttr attrOf(TraceRecords records) {
        return records.attrOf(new CsEtmInfo(records.info()).pmuType, "a CoreSight");
    }

    @Override
    public Trace trace(TraceRecords records, Trace.Depth depth, Timeline timeline) {
        return new Reading(records, attrOf(records), depth, timeline).trace();
    }

    /** What one trace unit wrote for one traced thread, or for all. */
    private static final class Lane {
        final UnitConfig config;
        final EtmStream.Identity identity;
        final List<EtmSegment> segments = new ArrayList<>();
        long size;

        Lane(UnitConfig config, EtmStream.Identity identity) {

            this.config = config;
            this.identity = identity;
        }

        /** Says that something is missing after the last segment. */
        void lose(String what) {
            EtmSegment last = segments.isEmpty() ? null : segments.getLast();
            if (last != null && last.lossAfter() == null) {
                segments.set(
                        segments.size() - 1,
                        new EtmSegment(
                                last.bytes(), last.origin(), last.turn(), last.startsAnywhere(), what, last.owners()));
            }
        }
    }

    private static final class Reading {
        private final TraceRecords records;
        private final EventAttr attr;
        private final Trace.Depth depth;
        private final CsEtmInfo info;
        private final Findings findings;
        private final Streams streams;
        private final Owners owners;
        /** Null if the timestamps are not the recording's. */
        private final @Nullable TimeConversion clock;

        private final Map<Long, Lane> lanes = new TreeMap<>();
        private long turn;

        Reading(TraceRecords records, EventAttr attr, Trace.Depth depth, Timeline timeline) {
            this.records = records;
            this.attr = attr;
            this.depth = depth;
            info = new CsEtmInfo(records.info());
            findings = records.data().findings();
            records.hardwareIds().forEach(id -> info.take(id, findings));
            boolean hasKernelTime = !info.units.isEmpty();
            for (Unit unit : info.units) {
                hasKernelTime &= unit.hasKernelTime
                        && unit.protocol instanceof Protocol.Instructions etm
                        && etm.config().hasTimestamps();
            }
            clock = hasKernelTime ? timeline.clock() : null;
            streams = new Streams(
                    records.data().input().name(),
                    findings,
                    "Give the files that ran with --symfs DIR, and the kernel with --kcore or --vmlinux");
            owners = new Owners(timeline, clock != null, findings);
        }

        Trace trace() {
            info.units.forEach(unit -> streams.declare(unit.traceId));
            Protocol first = info.units.isEmpty() ? null : info.units.getFirst().protocol;
            AuxParts aux = new AuxParts(
                    records,
                    first instanceof Protocol.Instructions unit
                            && unit.config() instanceof EtmConfig etm
                            && etm.isEte());
            for (AuxParts.Part part : aux.parts) {
                // A listing of ranges is compared stream by stream.
                turn += depth == Trace.Depth.RANGES ? 0 : 1;
                add(part);
            }
            reportAbsent(aux);
            TimeConversion scale = clock;
            for (Lane lane : lanes.values()) {
                if (records.isCut()) {
                    lane.lose("the recording ends early, so any trace after this is missing");
                }
                streams.add(new EtmStream(
                        lane.identity,
                        lane.segments,
                        new EtmStream.Setup(
                                lane.config,
                                depth,
                                scale == null ? ticks -> ticks : scale::nanoseconds,
                                streams.graphs)));
            }
            owners.findGuests(streams.all());
            return streams.toTrace(clock != null);
        }

        private void reportAbsent(AuxParts aux) {
            String absent = records.describeAbsent();
            if (absent != null && aux.parts.isEmpty()) {
                streams.explainEmptiness(absent + ". Record it again");
            } else if (absent != null) {
                findings.add(FindingKind.TRACE_UNSURE.about(
                        "the trace", "in " + records.data().input().name() + ", " + absent));
            } else {
                streams.explainEmptiness(
                        info.isSnapshot
                                ? "in snapshot mode, a snapshot has to be asked for"
                                : "the kernel announced none. Check the sink, and that the traced code ran at a level and an address that the event chooses");
            }
        }

        private void add(AuxParts.Part part) {
            int cpu = part.queue().cpu() >= 0 ? part.queue().cpu() : part.aux().cpu();
            Unit reader = cpu >= 0 || info.units.isEmpty() ? info.ofCpu(cpu) : info.units.getFirst();
            Set<Lane> written = new LinkedHashSet<>();
            if (part.aux().isRaw() && reader == null) {
                findings.add(FindingKind.TRACE_SKIPPED.about(
                        "cpu " + cpu,
                        "the trace of CPU " + cpu + " is skipped: the recording does not describe its trace unit"));
            } else if (part.aux().isRaw() && reader != null) {
                // A thread's raw trace does not say which unit wrote it, unless the record names the CPU.
                add(part, reader, cpu, StreamBytes.of(part.bytes()), false, written);
            } else {
                for (Frames.Stream stream : Frames.split(part.bytes())) {
                    Unit unit = info.ofTraceId(stream.id, cpu);
                    if (unit == null) {
                        streams.addUnknown(stream.id, stream.size());
                    } else {
                        add(part, unit, unit.cpu, stream, stream.followsBarrier, written);
                    }
                }
            }
            String loss = part.lossAfter();
            if (loss != null && written.isEmpty() && reader != null) {
                add(part, reader, cpu, StreamBytes.of(new TraceBytes(0)), false, written);
            }
            for (Lane lane : loss == null ? Set.<Lane>of() : written) {
                lane.lose(requireNonNull(loss));
            }
        }

        private void add(
                AuxParts.Part part, Unit unit, int cpu, StreamBytes bytes, boolean followsLoss, Set<Lane> written) {
            int thread = part.queue().cpu() < 0 ? part.queue().tid() : -1;
            String name =
                    (thread == -1 ? "" : "thread " + thread + (cpu < 0 ? "" : " on ")) + (cpu < 0 ? "" : "cpu " + cpu);
            UnitConfig config = streams.configToDecode(name + " id " + Streams.hex(unit.traceId), unit.protocol);
            if (config == null) {
                return;
            }
            Lane lane = lanes.computeIfAbsent(
                    (long) cpu << 32 | Integer.toUnsignedLong(thread),
                    _ -> new Lane(
                            config,
                            new EtmStream.Identity(
                                    name + " id " + Streams.hex(unit.traceId), cpu, thread, unit.traceId)));
            if (followsLoss) {
                lane.lose(Streams.BARRIER);
            }
            ThreadIds ids = new ThreadIds(bytes, config, config.tracesVmid() || config.vmidIsContextId());
            long to = part.aux().time() == 0 ? Long.MAX_VALUE : part.aux().time();
            // An event that follows threads is stopped at each switch, which writes the record. A shared sink gives
            // others' trace too. simpleperf names the thread 0, whatever its event follows.
            boolean isOwn = part.queue().tid() > 0 && cpu == part.aux().cpu();
            int tid = thread != -1 ? thread : isOwn ? part.aux().tid() : -1;
            Owners.Stretch stretch = new Owners.Stretch(cpu, tid, part.from(), to, attr.is(AttrField.EXCLUDE_KERNEL));
            lane.segments.add(new EtmSegment(bytes, lane.size, turn, info.isSnapshot, null, owners.of(ids, stretch)));
            lane.size += bytes.size();
            written.add(lane);
        }
    }
}
