package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.finding.Findings;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RecordReader;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.trace.kernel.TraceInput;
import dev.pugmark.trace.source.RecordedTrace;
import org.jspecify.annotations.Nullable;

/**
 * An input of any kind, with its options, its images and its findings. All passes over it share those, so a place in
 * the code is the same {@link Location} in each. For one thread.
 */
public final class OpenRecording implements AutoCloseable {
    private final AnalysisOptions options;
    private final PerfData first;
    private final Images images;
    private volatile PerfData current;
    private int passes;
    private @Nullable RecordedTrace trace;

    /** Reads the header. More than one pass needs an input that is {@linkplain Input#repeatable repeatable}. */
    public OpenRecording(Input input, AnalysisOptions options) {
        this.options = options;
        first = input.open();
        current = first;
        images = new Images(first, options.symbols());
    }

    public Input input() {
        return first.input();
    }

    public AnalysisOptions options() {
        return options;
    }

    public Images images() {
        return images;
    }

    public Findings findings() {
        return first.findings();
    }

    /** The header and the records of the latest pass, or of the first before it has begun. Any thread may ask. */
    public PerfData data() {
        return current;
    }

    public Pass pass() {
        return pass(options);
    }

    /** A pass that chooses or makes its samples in another way. The options' symbols must be the same. */
    public Pass pass(AnalysisOptions chosen) {
        return new Pass(this, chosen);
    }

    /** How often its records have been read. */
    public int passes() {
        return passes;
    }

    /** Whether it has a trace that can be decoded, and the options allow that. It looks only at the first records. */
    public boolean hasTrace() {
        if (options.itrace().choices().isEmpty()) {
            return false;
        } else if (input().bare() != null) {
            return true;
        }
        try (PerfData data = input().open()) {
            RecordReader reader = data.inFileOrder();
            while (reader.next() && reader.record().type != RecordType.SAMPLE) {
                if (reader.record().type == RecordType.AUXTRACE_INFO) {
                    return RecordedTrace.isAnnouncedBy(reader.record());
                }
            }
            return false;
        }
    }

    /** Whether its events say that it can show when threads waited. */
    public boolean hasWaits() {
        return WaitFeed.isPossibleIn(first.wholeHeader());
    }

    /** Its trace, not yet decoded. This takes a pass, unless an earlier one has gathered it. */
    public TraceInput trace() {
        if (trace == null) {
            pass().gatheringTrace().follow();
        }
        requireNonNull(trace).requireAnnouncedBytes();
        return trace.input();
    }

    @Override
    public void close() {
        current.close();
    }

    PerfData beginPass() {
        current = passes++ == 0 ? first : input().open(findings());
        return current;
    }

    /** The trace that an earlier pass gathered, or else one that this machine's pass now does. */
    RecordedTrace traceFor(Machine machine) {
        if (trace == null) {
            trace = new RecordedTrace(current, images, machine, options.givenCode());
        }
        return trace;
    }
}
