package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that name a trace without a recording. */
final class BareTraceFlags {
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

    @Option(
            names = "--arm-snapshot",
            paramLabel = "DIR",
            description = "Read an Arm debug snapshot instead of a recording.")
    @Nullable
    Path snapshot;

    @Option(names = "--buffer", paramLabel = "NAME", description = "Only this trace buffer of the snapshot.")
    private @Nullable String buffer;

    boolean isGiven() {
        return packets != null || snapshot != null;
    }

    /** Null if the flags name none. */
    @Nullable
    Input input(boolean namesRecording) {
        if (isGiven() && (namesRecording || (packets != null && snapshot != null))) {
            throw new PugmarkException((snapshot == null
                            ? "--pt and -i"
                            : packets == null ? "--arm-snapshot and -i" : "--arm-snapshot and --pt")
                    + " both name the input; give one of them");
        } else if (packets == null && cpuModel != null) {
            throw new PugmarkException("--pt-cpu is for --pt: a recording names its CPU");
        } else if (snapshot == null && buffer != null) {
            throw new PugmarkException("--buffer is for --arm-snapshot");
        } else if (packets != null) {
            return Input.of(packets, Bare.PtPackets.of(cpuModel));
        }
        return snapshot == null ? null : Input.of(snapshot, new Bare.ArmSnapshot(snapshot, buffer));
    }
}
