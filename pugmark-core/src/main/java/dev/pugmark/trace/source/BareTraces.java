package dev.pugmark.trace.source;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.records.Misc;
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
import dev.pugmark.trace.kernel.Kaslr;
import dev.pugmark.trace.kernel.TraceInput;
import dev.pugmark.trace.pt.PacketDump;
import dev.pugmark.trace.pt.PathGraphs;
import dev.pugmark.trace.pt.PtConfig;
import dev.pugmark.trace.pt.PtStream;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Opens the inputs that have no records. Their times are ticks of the trace's own clock. */
record BareTraces(Images images, Machine machine, List<GivenImage> given) {
    TraceInput open(Input input) {
        return switch (requireNonNull(input.bare())) {
            case Bare.PtPackets packets -> ofPackets(input.files().getFirst(), packets);
            case Bare.ArmSnapshot snapshot -> ofSnapshot(snapshot);
            case Bare.KernelAlone _ -> {
                images.kernel(false, null);
                yield new TraceInput(images, storeOf(_ -> OptionalLong.empty()), _ -> new Trace(List.of(), false));
            }
        };
    }

    /** {@code kaslr} finds, for a kernel with these symbols, how far it was moved. */
    CodeStore storeOf(Function<SymbolTable, OptionalLong> kaslr) {
        List<Code> code = new ArrayList<>();
        for (GivenImage image :
                GivenImage.withArchived(given, images.data().input().archive())) {
            code.addAll(image.load(images, kaslr));
        }
        return new CodeStore(images, images.data().findings(), code);
    }

    private TraceInput ofPackets(MappedFile file, Bare.PtPackets cpu) {
        PtConfig config = PtConfig.ofCpu(cpu.family(), cpu.model());
        PacketDump.Packets dump = PacketDump.packetsOf(file, images.data().findings());
        List<PtStream.Segment> packets = List.of(new PtStream.Segment(TraceBytes.of(dump.bytes()), 0, null));
        BiFunction<Trace.Depth, CodeSpace, PtStream> streams = (depth, code) -> {
            Owner owner = Owner.unknown(code);
            return new PtStream(
                            file.name(),
                            -1,
                            -1,
                            packets,
                            PtStream.Ends.WHOLE,
                            new PtStream.Setup(
                                    config,
                                    depth,
                                    depth == Trace.Depth.FLOW_AND_TIME || depth == Trace.Depth.PACKETS,
                                    _ -> owner,
                                    new PathGraphs()))
                    .withLines(dump.lines());
        };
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
        CodeStore store = storeOf(table -> Kaslr.find(bare, table::forEach));
        AddressSpace kernel = machine.task(-1, -1, Misc.KERNEL).kernel();
        CodeSpace code = address -> store.at(address < 0 ? kernel.find(address) : null, address);
        return new TraceInput(images, store, depth -> new Trace(List.of(streams.apply(depth, code)), false));
    }

    private TraceInput ofSnapshot(Bare.ArmSnapshot chosen) {
        CodeStore store = storeOf(_ -> OptionalLong.empty());
        Timeline timeline = new Timeline(machine, store);
        Snapshot snapshot = Snapshot.read(chosen.folder());
        return new TraceInput(
                images,
                store,
                depth -> new SnapshotTrace(
                                snapshot, images, timeline, images.data().findings())
                        .trace(chosen.buffer(), depth));
    }
}
