package dev.pugmark.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.flow.CodeStore;
import dev.pugmark.flow.Trace;
import dev.pugmark.image.Images;
import dev.pugmark.image.Kernel;
import dev.pugmark.perfdata.Event;
import dev.pugmark.pt.PtStream;
import dev.pugmark.records.AttrField;
import dev.pugmark.records.EventAttr;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A trace with the code that is known for it, before anything is inferred.
 *
 * @param traces makes streams that are not yet decoded, at each call
 */
public record TraceInput(Images images, CodeStore store, Function<Trace.Depth, Trace> traces) {

    /** Ready to decode. Where an x86 kernel ran and only its file is there, its patches are inferred first. */
    public Trace open(Trace.Depth depth) {
        Trace trace = traces.apply(depth);
        List<PtStream> streams = ptStreams(trace);
        Kernel kernel = images.hostKernel();
        if (kernel != null
                && !streams.isEmpty()
                && !isUserOnly()
                && kernel.vmlinux() != null
                && Kaslr.entersKernel(streams)) {
            Kernel.Slide slide = KernelPatches.locate(kernel, streams);
            long text = requireNonNull(kernel.vmlinux()).textAddress() + slide.offset();
            if (streams.getFirst().needsCode() && kernel.liveText() == null && !store.isGiven(text)) {
                new KernelPatches(images, streams, store.pokes())
                        .install(images.data().remarks());
                return trace;
            }
        }
        if (!streams.isEmpty() && !images.hints().assumptions().isEmpty()) {
            images.data()
                    .remarks()
                    .add(
                            "--assume has no effect: patches are inferred only for kernel code that has a vmlinux and no live text");
        }
        return trace;
    }

    /** Saves looking through the packets. */
    private boolean isUserOnly() {
        List<Event> events = images.data().header().events().list();
        return !events.isEmpty()
                && events.stream()
                        .allMatch(event -> event.attr().is(AttrField.EXCLUDE_KERNEL)
                                || event.attr().type() == EventAttr.TYPE_SOFTWARE);
    }

    /** Null if there is no vmlinux. */
    public @Nullable KernelPatches patches() {
        Kernel kernel = images.hostKernel();
        return kernel == null || kernel.vmlinux() == null
                ? null
                : new KernelPatches(images, ptStreams(traces.apply(Trace.Depth.FLOW)), store.pokes());
    }

    static List<PtStream> ptStreams(Trace trace) {
        List<PtStream> streams = new ArrayList<>();
        for (Trace.Source source : trace.streams()) {
            if (source instanceof PtStream stream) {
                streams.add(stream);
            }
        }
        return streams;
    }
}
