package dev.pugmark.analysis.profile;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.Pipeline;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.ShownEvents;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.stack.unwind.StackEnd;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A recording's samples added up by context and stack. The frames are locations; {@link #named} gives them names. */
public final class Profile {
    private static final int MOST_KNOWN = 380_000;
    private static final int LAST_END =
            Stream.of(StackEnd.values()).mapToInt(StackEnd::code).max().orElseThrow();

    /** Its labels are the ids of locations, or below 0 the reason that heads a cut stack. */
    private final CallTree tree = new CallTree(1 << 12);

    private Counts counts = new Counts();
    private final List<Context> contexts = new ArrayList<>();
    private final Map<Context, Integer> contextNumbers = new HashMap<>();
    private final boolean inline;
    private @Nullable Location[] locations = new Location[1024];
    /** By the hash of a stack and its context, the entry plus one. */
    private Long2IntOpenHashMap known = new Long2IntOpenHashMap(1 << 10);

    private int[] lastPath = {};
    private @Nullable Summary summary;

    private final SampleLog log = new SampleLog();
    private @Nullable Event counted;

    private Profile(boolean inline) {
        this.inline = inline;
    }

    /** Runs the pass. */
    public static Profile of(Pass pass, Breakdown detail) {
        Profile profile = new Profile(pass.options().inline());
        try (Pipeline<Collector.Collected> pipeline = pass.start(() -> new Collector(detail))) {
            for (Collector.Collected batch = pipeline.next(); batch != null; batch = pipeline.next()) {
                profile.add(batch);
            }
            profile.finish(pipeline.joinedSummary(), detail.subject());
        }
        return profile;
    }

    /** Runs the pass, whose samples also go to other consumers. {@code commit} gets their results, in order. */
    public static <R> Profile of(Pass pass, Breakdown detail, Supplier<SampleConsumer<R>> others, Consumer<R> commit) {
        Profile profile = new Profile(pass.options().inline());
        try (Pipeline<Runnable> pipeline = pass.start(() -> new SampleConsumer<Runnable>() {
            private final Collector collector = new Collector(detail);
            private final SampleConsumer<R> other = others.get();

            @Override
            public void accept(ResolvedSample sample) {
                collector.accept(sample);
                other.accept(sample);
            }

            @Override
            public Runnable finishBatch() {
                Collector.Collected batch = collector.finishBatch();
                R result = other.finishBatch();
                return () -> {
                    profile.add(batch);
                    commit.accept(result);
                };
            }
        })) {
            for (Runnable batch = pipeline.next(); batch != null; batch = pipeline.next()) {
                batch.run();
            }
            profile.finish(pipeline.joinedSummary(), detail.subject());
        }
        return profile;
    }

    /** From batches that were kept. A batch names only the locations that are new, so {@code all} has the others. */
    static Profile of(
            boolean inline,
            ProfileKind subject,
            List<Location> all,
            List<Collector.Collected> batches,
            Summary summary) {
        Profile profile = new Profile(inline);
        all.forEach(profile::remember);
        batches.forEach(profile::add);
        profile.finish(summary, subject);
        return profile;
    }

    /** Gives each sample the event and the period that it is shown with, which are known only at the end. */
    private void finish(Summary finished, ProfileKind subject) {
        summary = finished;
        known = new Long2IntOpenHashMap(0);
        tree.freeze();
        counts.freeze();
        ShownEvents shown = finished.shown();
        if (shown.parts().isEmpty()) {
            return;
        }
        List<Context> recorded = List.copyOf(contexts);
        contexts.clear();
        contextNumbers.clear();
        int[] numbers = new int[recorded.size()];
        double[] factors = new double[recorded.size()];
        for (int i = 0; i < numbers.length; i++) {
            Event event = recorded.get(i).event();
            numbers[i] = numberOf(recorded.get(i).with(shown.of(event)));
            factors[i] = subject == ProfileKind.SAMPLES ? shown.factorOf(event) : 1;
        }
        Counts parted = counts;
        counts = new Counts();
        int[] entries = new int[parted.size()];
        for (int i = 0; i < entries.length; i++) {
            entries[i] = counts.indexOf(numbers[parted.context(i)], parted.node(i));
            counts.add(entries[i], parted.samples(i), ShownEvents.scaled(parted.period(i), factors[parted.context(i)]));
        }
        counts.freeze();
        for (int row = 0; row < log.size(); row++) {
            int entry = log.entry(row);
            log.move(row, entries[entry], ShownEvents.scaled(log.period(row), factors[parted.context(entry)]));
        }
    }

    /** How many were counted. */
    public long samples() {
        return IntStream.range(0, counts.size()).mapToLong(counts::samples).sum();
    }

    /** Empty unless the profile was made {@linkplain Breakdown#logged logged}. */
    public SampleLog log() {
        return log;
    }

    /** Whether the event's counts are not samples, but every instruction of a trace. */
    public boolean isExact(Event event) {
        return event == counted;
    }

    /** Whether any frame is in code that a process made as it ran. */
    public boolean hasGeneratedCode() {
        return Arrays.stream(locations)
                .anyMatch(location -> location != null && location.image().kind() == Image.Kind.GENERATED);
    }

    public Summary summary() {
        return requireNonNull(summary);
    }

    /** Expands inlined frames and merges the frames to which {@code naming} gives equal values. */
    public <N> NamedProfile<N> named(Function<Frame, N> naming) {
        CallTree named = new CallTree(tree.size());
        List<N> names = new ArrayList<>();
        Map<N, Integer> numbers = new HashMap<>();
        ToIntFunction<Frame> number = frame -> numbers.computeIfAbsent(naming.apply(frame), name -> {
            names.add(name);
            HeapLimit.FRAME_NAMES.check(names.size());
            return names.size() - 1;
        });
        int[][] expansions = new int[locations.length + LAST_END][];
        int[] nodes = new int[tree.size()];
        for (int node = 1; node < nodes.length; node++) {
            int label = tree.label(node);
            if (expansions[label + LAST_END] == null) {
                expansions[label + LAST_END] = expand(label, number);
            }
            int at = nodes[tree.parent(node)];
            for (int name : expansions[label + LAST_END]) {
                at = named.child(at, name);
            }
            nodes[node] = at;
        }
        named.freeze();
        Counts merged = new Counts();
        IntArrayList entries = new IntArrayList(counts.size());
        for (int i = 0; i < counts.size(); i++) {
            entries.add(merged.indexOf(counts.context(i), nodes[counts.node(i)]));
            merged.add(entries.getInt(i), counts.samples(i), counts.period(i));
        }
        merged.freeze();
        return new NamedProfile<>(named, names, contexts, merged, entries);
    }

    /** The frames of a label, outermost first. */
    private int[] expand(int label, ToIntFunction<Frame> number) {
        if (label < 0) {
            return new int[] {number.applyAsInt(new Frame.Marker(requireNonNull(StackEnd.forCode(-label))))};
        }
        List<Frame.Code> frames = Frame.at(requireNonNull(locations[label]), inline);
        int[] numbers = new int[frames.size()];
        for (int depth = 0; depth < numbers.length; depth++) {
            numbers[numbers.length - 1 - depth] = number.applyAsInt(frames.get(depth));
        }
        return numbers;
    }

    private void add(Collector.Collected batch) {
        batch.newLocations().forEach(this::remember);
        counted = batch.counted() == null ? counted : batch.counted();
        int[] labels = batch.labels();
        long[] moments = batch.moments();
        Context lastContext = null;
        int contextNumber = 0;
        for (int i = 0; i < batch.contexts().size(); i++) {
            Context context = batch.contexts().get(i);
            if (!Objects.equals(context, lastContext)) {
                lastContext = context;
                contextNumber = numberOf(context);
            }
            int entry = entryOf(
                    contextNumber, batch.hashes()[i], labels, i == 0 ? 0 : batch.ends()[i - 1], batch.ends()[i]);
            counts.add(entry, batch.counts()[i], batch.periods()[i]);
            if (moments.length > 0) {
                log.add(
                        entry,
                        moments[4 * i],
                        batch.counts()[i],
                        batch.periods()[i],
                        moments[4 * i + 1],
                        moments[4 * i + 2],
                        moments[4 * i + 3]);
            }
        }
    }

    /** Each step mixes all 64 bits, and loses none. */
    static long hashWith(long hash, int number) {
        long mixed = (hash + number + 0x632be59bd9b4e019L) * 0x9e3779b97f4a7c15L;
        mixed = (mixed ^ mixed >>> 32) * 0xd6e8feb86659fd93L;
        return mixed ^ mixed >>> 32;
    }

    /**
     * Walking the tree misses the cache at every frame, so a stack that was seen before is known by its hash alone. Among a
     * million different stacks, the odds that any two are taken for one are 1 in 50 million.
     */
    private int entryOf(int context, long hash, int[] labels, int from, int to) {
        long key = hashWith(hash, context);
        int entry = known.get(key) - 1;
        if (entry < 0) {
            entry = counts.indexOf(context, insert(labels, from, to));
            if (known.size() == MOST_KNOWN) {
                known.clear();
            }
            known.put(key, entry + 1);
        }
        return entry;
    }

    private int insert(int[] labels, int from, int to) {
        lastPath = IntArrays.grow(lastPath, to - from);
        int node = CallTree.ROOT;
        for (int at = from; at < to; at++) {
            // A stack mostly shares its outer frames with the one before, and that spares the hash table.
            int last = lastPath[at - from];
            node = last != CallTree.ROOT && tree.label(last) == labels[at] && tree.parent(last) == node
                    ? last
                    : tree.child(node, labels[at]);
            lastPath[at - from] = node;
        }
        return node;
    }

    private int numberOf(Context context) {
        Integer number = contextNumbers.get(context);
        if (number == null) {
            number = contexts.size();
            contexts.add(context);
            contextNumbers.put(context, number);
        }
        return number;
    }

    private void remember(Location location) {
        if (location.id() >= locations.length) {
            locations = Arrays.copyOf(locations, location.id() * 2);
        }
        locations[location.id()] = location;
    }
}
