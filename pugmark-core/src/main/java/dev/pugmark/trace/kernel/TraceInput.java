package dev.pugmark.trace.kernel;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Vmlinux;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.trace.flow.CodeStore;
import dev.pugmark.trace.flow.GivenImage;
import dev.pugmark.trace.flow.SwitchRecords;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.pt.PtStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A trace with the code that is known for it, before anything is inferred.
 *
 * @param traces makes streams that are not yet decoded, at each call
 */
public record TraceInput(Images images, CodeStore store, Function<Trace.Depth, Trace> traces, SwitchRecords switches) {
    public TraceInput(Images images, CodeStore store, Function<Trace.Depth, Trace> traces) {
        this(images, store, traces, SwitchRecords.NONE);
    }

    /** Ready to decode. Where an x86 kernel ran and only its file is there, its patches are inferred first. */
    public Trace open(Trace.Depth depth) {
        useListing();
        Trace trace = traces.apply(depth);
        List<PtStream> streams = ptStreams(trace);
        if (!streams.isEmpty()
                && !inferPatches(streams)
                && !images.hints().assumptions().isEmpty()) {
            images.data()
                    .findings()
                    .add(
                            FindingKind.INFORMATION.about(
                                    "--assume",
                                    "--assume has no effect: patches are inferred only for kernel code that has a vmlinux and no live text"));
        }
        return trace;
    }

    /** A listing that was given as the vmlinux is code like any other that is given. Only the trace can place it. */
    void useListing() {
        Kernel kernel = images.hostKernel();
        Path listing = kernel == null ? null : kernel.listing();
        if (kernel != null && listing != null && kernel.liveText() == null) {
            store.underlay(() -> new GivenImage(listing, 0, -1, OptionalLong.empty())
                    .load(images, symbols -> Kaslr.find(stretches(), symbols::forEach)));
        }
    }

    /** False if there is no kernel code to patch, or better code is at hand. */
    private boolean inferPatches(List<PtStream> streams) {
        Kernel kernel = images.hostKernel();
        Vmlinux vmlinux = kernel == null || isUserOnly() ? null : kernel.vmlinux();
        if (kernel == null || vmlinux == null) {
            return false;
        }
        List<Stretch> stretches = Stretch.of(streams);
        if (!Kaslr.entersKernel(stretches)) {
            return false;
        }
        long text = vmlinux.textAddress() + Kaslr.locate(kernel, stretches).offset();
        if (!streams.getFirst().needsCode() || kernel.liveText() != null || store.isGiven(text)) {
            return false;
        }
        new KernelPatches(images, stretches, store.pokes())
                .install(images.data().findings());
        return true;
    }

    /** Saves looking through the packets. */
    public boolean isUserOnly() {
        List<Event> events = images.data().header().events().list();
        return !events.isEmpty()
                && events.stream()
                        .allMatch(event -> event.attr().is(AttrField.EXCLUDE_KERNEL)
                                || event.attr().type() == EventAttr.TYPE_SOFTWARE);
    }

    /** Null if there is no vmlinux. */
    public @Nullable KernelPatches patches() {
        return hasVmlinux() ? new KernelPatches(images, stretches(), store.pokes()) : null;
    }

    boolean hasVmlinux() {
        Kernel kernel = images.hostKernel();
        return kernel != null && kernel.vmlinux() != null;
    }

    List<Stretch> stretches() {
        return Stretch.of(ptStreams(traces.apply(Trace.Depth.FLOW)));
    }

    private static List<PtStream> ptStreams(Trace trace) {
        List<PtStream> streams = new ArrayList<>();
        for (Trace.Source source : trace.streams()) {
            if (source instanceof PtStream stream) {
                streams.add(stream);
            }
        }
        return streams;
    }
}
