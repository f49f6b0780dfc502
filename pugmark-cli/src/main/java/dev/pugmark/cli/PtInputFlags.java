package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.pass.Traces;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.trace.kernel.TraceInput;
import dev.pugmark.trace.pt.PtConfig;
import java.nio.file.Path;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that name a trace: a recording, or Intel PT packets on their own. */
final class PtInputFlags {
    @Mixin
    final InputOption recording = new InputOption();

    @Option(
            names = "--pt",
            paramLabel = "FILE",
            description = "Read packets instead of a recording: raw, or as text from perf script -D or ptdump.")
    @Nullable
    Path packets;

    @Option(
            names = "--pt-cpu",
            paramLabel = "FAMILY/MODEL",
            description = "The CPU that wrote the packets, in decimal, for its errata.")
    private @Nullable String cpuModel;

    void check() {
        if (packets != null && recording.isGiven()) {
            throw new PugmarkException("--pt and -i both name the input; give one of them");
        } else if (packets == null && cpuModel != null) {
            throw new PugmarkException("--pt-cpu is for --pt: a recording names its CPU");
        }
    }

    /** Opens the trace for an action, and then prints what there is to remark. Returns what the action does. */
    int with(SymbolFlags sources, Console console, ToIntFunction<TraceInput> action) {
        check();
        try (PerfData data =
                packets == null ? recording.input(console).open() : Traces.emptyRecording(packets.toString())) {
            int status = action.applyAsInt(
                    packets == null
                            ? Traces.read(data, sources.options(), sources.images())
                            : Traces.readPt(
                                    data, MappedFile.open(packets), config(), sources.options(), sources.images()));
            data.remarks().list().forEach(console::remark);
            return status;
        }
    }

    private PtConfig config() {
        if (cpuModel == null) {
            return PtConfig.ofCpu(0, 0);
        } else if (!cpuModel.matches("\\d{1,3}/\\d{1,3}(/\\d+)?")) {
            throw new PugmarkException("--pt-cpu takes FAMILY/MODEL in decimal, as in 6/85, not " + cpuModel);
        }
        String[] parts = cpuModel.split("/", -1);
        return PtConfig.ofCpu(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
    }
}
