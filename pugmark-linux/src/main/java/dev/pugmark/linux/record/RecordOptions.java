package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.recording.records.SampleType;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/** What to record. Set the fields, then give it to a {@link Recorder}. */
public final class RecordOptions {

    public static final long USUAL_FREQUENCY = 4000;
    public static final long HIGHEST_FREQUENCY = Long.MAX_VALUE;

    /** The command to run. With another scope, it sets how long the recording lasts. */
    public List<String> command = List.of();

    /** Variables to set for the command. */
    public final Map<String, String> environment = new LinkedHashMap<>();

    /** Those that {@link JitOptions} has set in {@link #environment}. */
    final List<RuntimeSwitch> runtimeSwitches = new ArrayList<>();

    /** The risks of those that took effect, or were rejected. Any thread may add one. */
    final Set<String> risksTaken = new ConcurrentSkipListSet<>();

    public Scope scope = Scope.COMMAND;

    /** None stands for {@link CallGraph#usualEvent}, or cpu-clock where there is no PMU. */
    public List<EventGroup> events = List.of();

    /** Whether a timer may stand in where perf events are refused. An event that the user named is never replaced. */
    public boolean mayUseTimer;

    /** Samples a second; 0 for {@link #usualFrequency}, or for the timer's own. */
    public long frequency;

    public long usualFrequency = USUAL_FREQUENCY;

    /** Set by the recorder. */
    boolean isByTimer;

    /** Events a sample; 0 to go by frequency. */
    public long period;

    public CallGraph callGraph = CallGraph.NONE;

    /** {@link SampleType} bits beyond those that every sample has. */
    public long sampleFields;

    /** A {@link BranchFilter} mask, or 0. */
    public long branchFilter;

    public boolean switchEvents;

    /** Whether waits are recorded: the switches, the stacks of blocked threads and, where allowed, the wake-ups. */
    public boolean offCpu;

    public boolean perThread;

    /** Negative to sample nothing until {@link #control} says so. */
    public long delayMillis;

    /** Where commands come from, in the syntax of {@code --control}; empty for nowhere. */
    public String control = "";

    public @Nullable Clock clock;

    /** Pages in each ring, and in each AUX area; 0 for as many as suit the locked-memory limit. */
    public int ringPages;

    public int auxPages;

    /** Keep only the newest records, and write them at the end or at each switch of output. */
    public boolean overwrite;

    /** Let the AUX area be overwritten, and write it out only when asked to, and at the end. */
    public boolean snapshot;

    /** The code to trace, in the syntax of {@code record --filter}. */
    public String addressFilter = "";

    public Path output = Path.of("perf.data");

    /** If set, the recording goes here in pipe form, and the command's standard output goes to standard error. */
    public @Nullable WritableByteChannel stream;

    /** Whether the command gets /dev/null for its standard streams, because the terminal shows something else. */
    public boolean silencesCommand;

    /** If set, the recording is cut into files whose names end in the time. */
    public @Nullable SwitchOutput switchOutput;

    /** Where the events' PMUs are described. */
    public Sysfs sysfs = Sysfs.live();

    /** The zstd level, or 0 for none. */
    public int compression;

    /** Whether binaries are copied to the cache. */
    public boolean keepBinaries = true;

    /** Whether the kernel's live code is saved even if the kernel is not traced. */
    public boolean keepsKernelCode;

    /** Null for the user's. */
    public @Nullable CacheFolder cache;

    /** Whether SIGINT, SIGTERM and SIGHUP end the recording in good order. */
    public boolean catchSignals = true;

    /** The recorder's own command line, for the header. */
    public List<String> commandLine = List.of("pugmark", "record");

    public final List<RecorderExtension> extensions = new ArrayList<>(List.of(new JitFiles(this)));
}
