package dev.pugmark.pass;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordSorter;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.trace.coresight.CsEtmRecording;
import dev.pugmark.trace.coresight.Snapshot;
import dev.pugmark.trace.coresight.SnapshotTrace;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.CodeSpace;
import dev.pugmark.trace.flow.CodeStore;
import dev.pugmark.trace.flow.GivenImage;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Timeline;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceBytes;
import dev.pugmark.trace.flow.TraceKind;
import dev.pugmark.trace.flow.TraceRecords;
import dev.pugmark.trace.kernel.Kaslr;
import dev.pugmark.trace.kernel.TraceInput;
import dev.pugmark.trace.pt.PacketDump;
import dev.pugmark.trace.pt.PtConfig;
import dev.pugmark.trace.pt.PtKind;
import dev.pugmark.trace.pt.PtStream;
import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the trace in a recording or in a file of packets. This is where a kind of trace is chosen. */
public final class Traces {
    private static final List<TraceKind> KINDS = List.of(new PtKind(), new CsEtmRecording());

    private final PerfData data;
    private final Images images;
    private final CodeStore store;
    private final TraceRecords records;
    private final Timeline timeline;

    /** The caller gives it every record but the samples, with {@link #take}. */
    Traces(PerfData data, Images images, Machine machine, List<GivenImage> given) {
        this.data = data;
        records = new TraceRecords(data);
        this.images = images;
        store = storeOf(images, given, _ -> OptionalLong.empty());
        timeline = new Timeline(data.header().events(), machine, store);
    }

    /** Reads a recording to its end. */
    public static Trace of(PerfData data, SymbolOptions symbols, List<GivenImage> given, Trace.Depth depth) {
        return read(data, symbols, given).open(depth);
    }

    public static TraceInput read(PerfData data, SymbolOptions symbols, List<GivenImage> given) {
        Images images = new Images(data, symbols);
        Machine machine = new Machine(images);
        Traces traces = new Traces(data, images, machine, given);
        for (RecordSorter sorter = data.inTimeOrder(); sorter.next(); ) {
            if (sorter.record().type != RecordType.SAMPLE) {
                machine.apply(sorter.record());
                traces.take(sorter.record(), sorter.time());
            }
        }
        traces.records.requireAnnouncedBytes();
        return traces.input();
    }

    /** A file of Intel PT packets, or a dump of them; {@code nothing} is an {@link #emptyRecording}. Its times are the TSC's ticks. */
    public static TraceInput readPt(
            PerfData nothing, MappedFile file, PtConfig config, SymbolOptions symbols, List<GivenImage> given) {
        List<PtStream.Segment> packets =
                List.of(new PtStream.Segment(TraceBytes.of(PacketDump.packetsOf(file, nothing.remarks())), 0, null));
        BiFunction<Trace.Depth, CodeSpace, PtStream> streams = (depth, code) -> {
            Owner owner = Owner.unknown(code);
            return new PtStream(
                    file.name(),
                    -1,
                    -1,
                    packets,
                    PtStream.Ends.WHOLE,
                    new PtStream.Setup(config, depth, depth == Trace.Depth.FLOW_AND_TIME, _ -> owner));
        };
        Images images = new Images(nothing, symbols);
        PtStream bare = streams.apply(
                Trace.Depth.ADDRESSES,
                address -> Code.missing(address, 1, images.unmapped(Misc.USER), address, "no code is loaded yet"));
        if (!bare.hasPsb()) {
            boolean isRecording = file.size() >= 8
                    && file.slice(0, 8, ByteOrder.LITTLE_ENDIAN).string(0).equals("PERFILE2");
            throw new PugmarkException(file.name()
                    + " has no PSB packet to start from, so it is not an Intel PT trace, or too short a piece of one"
                    + (isRecording ? ". Give a perf.data file with -i" : ""));
        }
        CodeStore store = storeOf(images, given, table -> Kaslr.find(bare, table::forEach));
        AddressSpace kernel = new Machine(images).task(-1, -1, Misc.KERNEL).kernel();
        CodeSpace code = address -> store.at(address < 0 ? kernel.find(address) : null, address);
        return new TraceInput(images, store, depth -> new Trace(List.of(streams.apply(depth, code)), false));
    }

    /** For questions about the kernel that the user names. */
    public static TraceInput withoutTrace(PerfData nothing, SymbolOptions symbols) {
        Images images = new Images(nothing, symbols);
        images.kernel(false, null);
        return new TraceInput(
                images, new CodeStore(images, nothing.remarks(), List.of()), _ -> new Trace(List.of(), false));
    }

    /** An Arm debug snapshot: one of its buffers, or all for null. Its times are the timestamps' ticks. */
    public static TraceInput readArmSnapshot(
            PerfData nothing, Path folder, @Nullable String buffer, SymbolOptions symbols, List<GivenImage> given) {
        Images images = new Images(nothing, symbols);
        CodeStore store = storeOf(images, given, _ -> OptionalLong.empty());
        Timeline timeline = new Timeline(nothing.header().events(), new Machine(images), store);
        Snapshot snapshot = Snapshot.read(folder);
        return new TraceInput(
                images,
                store,
                depth -> new SnapshotTrace(snapshot, images, timeline, nothing.remarks()).trace(buffer, depth));
    }

    void take(RawRecord record, long time) {
        records.take(record);
        timeline.take(record, time);
    }

    /** Of the event that was traced. */
    EventAttr attr() {
        return kind().attrOf(records);
    }

    static boolean canDecode(int type) {
        return kindOf(type) != null;
    }

    Trace trace(Trace.Depth depth) {
        return input().open(depth);
    }

    private TraceInput input() {
        return new TraceInput(images, store, depth -> kind().trace(records, depth, timeline));
    }

    private TraceKind kind() {
        String name = data.input().name();
        if (records.type() == 0) {
            throw new PugmarkException(
                    name
                            + " has no hardware trace. Record one with -e intel_pt//u or -e cs_etm//u; for samples, use pugmark report or script");
        }
        TraceKind kind = kindOf(records.type());
        if (kind == null) {
            StringJoiner known = new StringJoiner(" and ");
            KINDS.forEach(other -> known.add(other.name() + " (type " + other.type() + ")"));
            throw new PugmarkException(name + " has a hardware trace of type " + records.type() + ", and only " + known
                    + " can be decoded");
        }
        return kind;
    }

    private static @Nullable TraceKind kindOf(int type) {
        for (TraceKind kind : KINDS) {
            if (kind.type() == type) {
                return kind;
            }
        }
        return null;
    }

    private static CodeStore storeOf(Images images, List<GivenImage> given, Function<SymbolTable, OptionalLong> kaslr) {
        List<Code> code = new ArrayList<>();
        for (GivenImage image :
                GivenImage.withArchived(given, images.data().input().archive())) {
            code.addAll(image.load(images, kaslr));
        }
        return new CodeStore(images, images.data().remarks(), code);
    }

    /** Names are looked up as for a recording that says nothing of its machine. */
    public static PerfData emptyRecording(String name) {
        byte[] preamble = ByteBuffer.allocate(16)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put("PERFILE2".getBytes(UTF_8))
                .putLong(16)
                .array();
        return Input.of(new ByteArrayInputStream(preamble), name).open();
    }
}
