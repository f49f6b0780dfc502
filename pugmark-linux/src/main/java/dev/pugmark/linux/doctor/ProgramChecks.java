package dev.pugmark.linux.doctor;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.api.Recording;
import dev.pugmark.api.Sample;
import dev.pugmark.api.flow.ExecutedRange;
import dev.pugmark.api.flow.ExecutionTrace;
import dev.pugmark.linux.count.CounterSet;
import dev.pugmark.linux.count.Tally;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.open.OpenRefusedException;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.process.Launch;
import dev.pugmark.linux.record.BranchFilter;
import dev.pugmark.linux.record.CallGraph;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.record.Recorder;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordReader;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The checks that run {@link KnownProgram} as stat and record would, and read back what was recorded. */
final class ProgramChecks {
    static final int COUNTED_ROUNDS = 200_000;

    /** A tenth of a second or so. */
    static final int SAMPLED_ROUNDS = 5_000_000;

    /** Little enough for the smallest CoreSight sink. */
    static final int TRACED_ROUNDS = 100;

    private static final int FEWEST_SAMPLES = 10;

    private final Kernel kernel;
    private final Sysfs sysfs;
    private final Path executable;
    private final Path recording;

    ProgramChecks(Kernel kernel, Sysfs sysfs, Path folder) {
        this.kernel = kernel;
        this.sysfs = sysfs;
        executable = folder.resolve("known");
        recording = folder.resolve("known.data");
    }

    /** A check of the program, which is in place when it is called. */
    interface Check {
        Outcome of(KnownProgram program);
    }

    Outcome with(int rounds, Check check) throws IOException {
        KnownProgram program = KnownProgram.of(Platform.current().machine(), rounds);
        if (program == null) {
            return Outcome.absent("the test program is written only for x86-64 and arm64");
        }
        Files.deleteIfExists(executable);
        Files.write(executable, program.elf());
        if (!executable.toFile().setExecutable(true) || !Files.isExecutable(executable)) {
            return Outcome.absent("programs cannot run from the temporary folder; set TMPDIR to another");
        }
        return check.of(program);
    }

    /** Some processors count each interrupt as an instruction too. */
    Outcome countedLoop(KnownProgram program) {
        List<EventGroup> groups =
                parse("instructions:u").stream().map(CounterSet::readable).toList();
        Session.Settings settings = new Session.Settings(
                Scope.COMMAND, new Launch(List.of(executable.toString())), false, 0, false, sysfs.topology());
        try (Session session = new Session(new Opener(kernel, _ -> {}), groups, settings)) {
            session.start(() -> {});
            requireSuccess(requireNonNull(session.workload()).awaitExit().status());
            CounterSet counters = new CounterSet(session.events());
            long[] values = new long[CounterSet.WIDTH * counters.size()];
            counters.read(values);
            Tally tally = Tally.of(session.events().list(), true).getFirst();
            long counted = tally.value(values);
            boolean isRight = Math.abs(counted - program.instructions()) <= program.instructions() / 100;
            if (!isRight && tally.running(values) < 0.99 * tally.enabled(values)) {
                return Outcome.absent("other programs hold the counters; end them, and try again");
            }
            return Outcome.of(isRight, counted + " instructions, of " + program.instructions() + " executed");
        }
    }

    Outcome wholeStacks(KnownProgram program, String callGraph) {
        RecordOptions options = options();
        options.callGraph = CallGraph.parse(callGraph);
        record(options);
        int all = 0;
        int right = 0;
        String event = "the default event";
        String firstWrong = "";
        for (Sample sample : samples()) {
            if (program.holds(sample.ip())) {
                List<String> stack = sample.frames().stream()
                        .map(frame -> frame.function().orElse("?"))
                        .toList();
                boolean isRight = stack.equals(program.stackAt(sample.ip()))
                        && sample.whyIncomplete().isEmpty();
                all++;
                right += isRight ? 1 : 0;
                event = sample.event();
                if (!isRight && firstWrong.isEmpty()) {
                    firstWrong = "; at +" + (sample.ip() - KnownProgram.ADDRESS) + " came " + stack
                            + sample.whyIncomplete().map(why -> ", " + why).orElse("");
                }
            }
        }
        return Outcome.of(
                all >= FEWEST_SAMPLES && right == all,
                right + " of " + all + " stacks of " + event + " are right" + firstWrong);
    }

    /** Entries with an end outside the program are those of interrupts, or empty. */
    Outcome branchRecords(KnownProgram program) {
        RecordOptions options = options();
        options.events = parse("cycles:u");
        options.branchFilter = BranchFilter.parse("any,u");
        record(options);
        int all = 0;
        int right = 0;
        try (PerfData data = PerfData.open(recording)) {
            SampleReader sample = new SampleReader();
            for (RecordReader reader = data.inFileOrder(); reader.next(); ) {
                RawRecord record = reader.record();
                Event event = record.type == RecordType.SAMPLE
                        ? data.header().events().of(record.bytes, record.at, record.type, record.size)
                        : null;
                if (event == null) {
                    continue;
                }
                sample.read(record.bytes, record.at, event.layout());
                for (int i = 0; i < sample.branchCount; i++) {
                    if (program.holds(sample.branchFrom(i)) && program.holds(sample.branchTo(i))) {
                        all++;
                        right += program.takes(new KnownProgram.Branch(sample.branchFrom(i), sample.branchTo(i)))
                                ? 1
                                : 0;
                    }
                }
            }
        }
        return Outcome.of(
                all >= FEWEST_SAMPLES && right >= all - all / 100,
                right + " of " + all + " are branches that the program takes");
    }

    /** A decoder may or may not count the system call that ends the program. */
    Outcome instructionTrace(KnownProgram program, String pmu) {
        recordTrace(pmu);
        try (Stream<ExecutedRange> ranges = ExecutionTrace.open(recording).ranges()) {
            long decoded = ranges.filter(range -> program.holds(range.start()))
                    .mapToLong(ExecutedRange::instructions)
                    .sum();
            return Outcome.of(
                    decoded == program.instructions() || decoded == program.instructions() - 1,
                    decoded + " instructions decoded, of " + program.instructions() + " executed");
        }
    }

    /** Of a round's instructions, 94% are in the innermost function. */
    Outcome sampledOperations(KnownProgram program) {
        recordTrace("arm_spe");
        List<Sample> samples = samples();
        long own = samples.stream().filter(sample -> program.holds(sample.ip())).count();
        long inner = samples.stream()
                .filter(sample -> program.holds(sample.ip())
                        && program.stackAt(sample.ip()).equals(KnownProgram.STACK))
                .count();
        return Outcome.of(
                own >= FEWEST_SAMPLES && own >= 0.99 * samples.size() && inner > own / 2,
                own + " of " + samples.size() + " samples are in the program, " + inner + " in its loop");
    }

    /** The PMU is there, so only rights or another user excuse a refusal. */
    private void recordTrace(String pmu) {
        RecordOptions options = options();
        options.events = parse(pmu + "//u");
        try {
            record(options);
        } catch (OpenRefusedException e) {
            throw e.isUnsupported() ? new PugmarkException(e.getMessage(), e) : e;
        }
    }

    private List<Sample> samples() {
        try (Recording opened = Recording.open(recording)) {
            return opened.samples().toList();
        }
    }

    private List<EventGroup> parse(String events) {
        return new EventParser(new EventCatalog(sysfs, null)).parse(events);
    }

    private RecordOptions options() {
        RecordOptions options = new RecordOptions();
        options.command = List.of(executable.toString());
        options.output = recording;
        options.sysfs = sysfs;
        options.keepBinaries = false;
        options.catchSignals = false;
        options.extensions.clear();
        return options;
    }

    private void record(RecordOptions options) {
        requireSuccess(new Recorder(options, _ -> {}, kernel).run().status());
    }

    private static void requireSuccess(int status) {
        if (status != 0) {
            throw new PugmarkException("the test program ended with status " + status);
        }
    }
}
