package dev.pugmark.api;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pipeline;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.samples.Itrace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * A perf.data recording, from any machine.
 *
 * {@snippet :
 * try (var recording = Recording.open(Path.of("perf.data"))) {
 *     recording.samples().forEach(sample -> System.out.println(sample.frames()));
 * }
 * }
 *
 * <p>Bad input throws {@link dev.pugmark.PugmarkException}. Use an instance from one thread at a time.
 */
public final class Recording implements AutoCloseable {
    private final OpenRecording recording;
    private final Set<Pipeline<?>> passes = new HashSet<>();

    private final List<String> events;
    private List<String> remarks;
    private boolean closed;

    private Recording(Input input, SymbolOptions symbols) {
        recording = new OpenRecording(
                input, AnalysisOptions.defaults().with(symbols).with(input.bare() == null ? Itrace.OFF : Itrace.EXACT));
        events = recording.data().wholeHeader().events().list().stream()
                .map(Event::name)
                .toList();
        remarks = Finding.lines(recording.findings().list());
    }

    /**
     * Opens a file in any of perf's forms, compressed or not, or a directory recording.
     *
     * @param path the recording, or an archive of one
     * @return the recording, to be closed after use
     */
    public static Recording open(Path path) {
        return new Recording(Input.of(path), SymbolOptions.DEFAULT);
    }

    /**
     * As {@link #open(Path)}, looking for binaries under {@code symfs} too, as a tree or a flat folder.
     *
     * @param path the recording, or an archive of one
     * @param symfs a folder of binaries and debug files
     * @return the recording, to be closed after use
     */
    public static Recording open(Path path, Path symfs) {
        return new Recording(Input.of(path), SymbolOptions.under(symfs));
    }

    /** {@return the names of its events, in the order of the file} */
    public List<String> events() {
        return events;
    }

    /**
     * Its samples in time order, read as they are asked for; one whose user frames the kernel deferred comes when those
     * do. Each call starts again from the first.
     *
     * @return a stream, whose threads end with it or with this recording
     */
    public Stream<Sample> samples() {
        return stream(Timing.RECORDED, Sample::new);
    }

    /**
     * The stretches in which its threads were off the CPU, roughly in the order of their ends. Each call starts again
     * from the first. Reading it throws if the recording has no context switches.
     *
     * @return a stream, whose threads end with it or with this recording
     */
    public Stream<Wait> waits() {
        return stream(Timing.WAITING, Wait::new);
    }

    private <T> Stream<T> stream(Timing timing, Function<ResolvedSample, T> copy) {
        if (closed) {
            throw new IllegalStateException("the recording is closed");
        }
        Pipeline<List<T>> pass =
                recording.pass(recording.options().with(timing)).start(() -> new Copier<>(copy));
        passes.add(pass);
        Spliterator<T> items =
                new Spliterators.AbstractSpliterator<>(Long.MAX_VALUE, Spliterator.ORDERED | Spliterator.NONNULL) {
                    private Iterator<T> batch = Collections.emptyIterator();
                    private boolean ended;

                    @Override
                    public boolean tryAdvance(Consumer<? super T> action) {
                        while (!ended && !batch.hasNext()) {
                            List<T> next = nextBatch(pass);
                            ended = next == null;
                            batch = next == null ? batch : next.iterator();
                        }
                        if (!ended) {
                            action.accept(batch.next());
                        }
                        return !ended;
                    }
                };
        return StreamSupport.stream(items, false).onClose(() -> end(pass));
    }

    /**
     * {@return what is missing from the data and why, one line each: lost samples, cut stacks, binaries without names}
     * It is complete once {@link #samples} has been read to its end.
     */
    public List<String> remarks() {
        return remarks;
    }

    /** Ends the threads of any stream that was not read to its end. */
    @Override
    public void close() {
        closed = true;
        List.copyOf(passes).forEach(this::end);
        recording.close();
    }

    private <T> @Nullable List<T> nextBatch(Pipeline<List<T>> pass) {
        if (!passes.contains(pass)) {
            throw new IllegalStateException("the recording is closed");
        }
        List<T> next = pass.next();
        if (next == null) {
            remarks = Finding.lines(pass.summary().findings());
            end(pass);
        }
        return next;
    }

    private void end(Pipeline<?> pass) {
        passes.remove(pass);
        pass.close();
    }

    private static final class Copier<T> implements SampleConsumer<List<T>> {
        private final Function<ResolvedSample, T> copy;
        private List<T> batch = new ArrayList<>();

        Copier(Function<ResolvedSample, T> copy) {
            this.copy = copy;
        }

        @Override
        public void accept(ResolvedSample sample) {
            batch.add(copy.apply(sample));
        }

        @Override
        public List<T> finishBatch() {
            List<T> finished = batch;
            batch = new ArrayList<>();
            return finished;
        }
    }
}
