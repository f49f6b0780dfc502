package dev.pugmark.trace.coresight;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.Printable;
import dev.pugmark.machine.image.Images;
import dev.pugmark.trace.etm.Attribution;
import dev.pugmark.trace.etm.EtmSegment;
import dev.pugmark.trace.etm.EtmStream;
import dev.pugmark.trace.etm.StreamBytes;
import dev.pugmark.trace.etm.UnitConfig;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Timeline;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceBytes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The streams of an Arm debug snapshot. */
public final class SnapshotTrace {
    private final Snapshot snapshot;

    private final SnapshotMemory memory;
    private final Streams streams;
    private final Owners owners;

    /** The {@code timeline} has no records; it names threads, and holds the code that the user gave. */
    public SnapshotTrace(Snapshot snapshot, Images images, Timeline timeline, Findings findings) {
        this.snapshot = snapshot;

        memory = new SnapshotMemory(
                snapshot.dumps(), images, findings, timeline.ownerAt(-1, 0).code());
        streams = new Streams(
                snapshot.folder().toString(),
                findings,
                "Name the dumps in the cores' .ini files, or give the code with --image FILE@ADDRESS");
        owners = new Owners(timeline, false, findings);
    }

    /** Of the buffer of that name, or of all for null. */
    public Trace trace(@Nullable String name, Trace.Depth depth) {
        List<Snapshot.Buffer> chosen = new ArrayList<>(snapshot.buffers());
        chosen.removeIf(buffer -> name != null && !buffer.name().equals(name));
        if (chosen.isEmpty()) {
            StringJoiner names = new StringJoiner(", ", "; it has ", "").setEmptyValue("");
            snapshot.buffers().forEach(buffer -> names.add(Printable.of(buffer.name())));
            throw new PugmarkException(
                    snapshot.folder() + " has no trace buffer" + (name == null ? "" : " named " + name) + names);
        }
        chosen.forEach(buffer -> add(buffer, depth));
        owners.findGuests(streams.all());
        return streams.toTrace(false);
    }

    private void add(Snapshot.Buffer buffer, Trace.Depth depth) {
        List<Snapshot.Source> sources = new ArrayList<>(snapshot.sources());
        sources.removeIf(source -> !source.buffers().contains(buffer.name()));
        sources.forEach(source -> streams.declare(source.traceId()));
        TraceBytes bytes = new TraceBytes(0);
        for (Path file : buffer.files()) {
            bytes.append(MappedFile.open(file));
        }
        String place = Printable.of(buffer.name());
        if (buffer.format().equals("source_data")) {
            if (sources.size() != 1) {
                throw new PugmarkException("the buffer " + place + " of " + snapshot.folder()
                        + " has no frames, so it needs exactly one source under [source_buffers], not "
                        + sources.size());
            }
            add(place, sources.getFirst(), bytes.size() == 0 ? List.of() : List.of(StreamBytes.of(bytes)), depth);
            return;
        } else if (!buffer.format().equals("coresight")) {
            throw new PugmarkException("the buffer " + place + " of " + snapshot.folder() + " has the format "
                    + Printable.of(buffer.format()) + "; only coresight and source_data can be read");
        }
        Map<Integer, List<StreamBytes>> byId = new TreeMap<>();
        for (Frames.Stream stream : Frames.split(bytes)) {
            byId.computeIfAbsent(stream.id, _ -> new ArrayList<>()).add(stream);
        }
        for (Snapshot.Source source : sources) {
            add(place, source, Objects.requireNonNullElse(byId.remove(source.traceId()), List.of()), depth);
        }
        byId.forEach((id, parts) -> parts.forEach(part -> streams.addUnknown(id, part.size())));
    }

    private void add(String buffer, Snapshot.Source source, List<StreamBytes> parts, Trace.Depth depth) {
        String name = buffer + " id " + Streams.hex(source.traceId());
        UnitConfig config = parts.isEmpty() && source.protocol() instanceof Protocol.Instructions
                ? null
                : streams.configToDecode(name + " (" + Printable.of(source.name()) + ")", source.protocol());
        if (config == null) {
            return;
        }
        List<EtmSegment> segments = new ArrayList<>();
        long origin = 0;
        for (StreamBytes part : parts) {
            ThreadIds ids = new ThreadIds(part, config, config.tracesVmid() && config.vmidIsContextId());
            Supplier<Attribution> threads = owners.of(ids, new Owners.Stretch(-1, -1, 0, Long.MAX_VALUE, false));
            String loss = segments.size() + 1 < parts.size() ? Streams.BARRIER : null;
            segments.add(new EtmSegment(part, origin, 0, true, loss, () -> withMemory(threads.get(), source.core())));
            origin += part.size();
        }
        streams.add(new EtmStream(
                new EtmStream.Identity(name, source.core(), -1, source.traceId()),
                segments,
                new EtmStream.Setup(config, depth, ticks -> ticks, streams.graphs)));
    }

    private Attribution withMemory(Attribution threads, int core) {
        return (context, offset, time) ->
                new Owner(threads.ownerOf(context, offset, time).task(), memory.seenBy(core, context), Long.MAX_VALUE);
    }
}
