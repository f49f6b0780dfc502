package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.Wait;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.StackEnd;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the page says of a single wait: where the thread stood, on what it waited, and where its waker stood. */
final class WaitStories {
    /** Innermost first; empty if it was not seen. {@code cut} is null unless it is incomplete. */
    private record Place(List<Location> frames, @Nullable StackEnd cut) {
        static Place of(@Nullable ResolvedSample sample) {
            if (sample == null) {
                return new Place(List.of(), null);
            }
            Stack stack = sample.stack();
            List<Location> frames = new ArrayList<>(stack.size());
            for (int i = 0; i < stack.size(); i++) {
                frames.add(stack.location(i));
            }
            return new Place(frames, stack.end() == StackEnd.ROOT ? null : stack.end());
        }
    }

    /** {@code isLent} is whether the stack and the call are those of another short wait. */
    private record Story(Place place, String call, String waitsOn, boolean isLent, Place waker) {}

    /** The story of one span. */
    record Told(Spans.Span span, Story story) {}

    private final Spans spans;
    private final Numbering<Story> stories = new Numbering<>();

    WaitStories(Spans spans) {
        this.spans = spans;
    }

    SampleConsumer<List<Told>> newConsumer() {
        return new SampleConsumer<>() {
            private List<Told> told = new ArrayList<>();

            @Override
            public void accept(ResolvedSample sample) {
                Wait wait = sample.waited();
                Spans.Span span = wait == null || wait.state() == Wait.State.RUNNING
                        ? null
                        : spans.find(wait.task().tid(), wait.start());
                if (wait != null && span != null) {
                    told.add(new Told(
                            span,
                            new Story(
                                    Place.of(wait.stack() == null ? null : sample),
                                    wait.systemCall(),
                                    wait.waitsOn(),
                                    wait.isEstimated() && wait.look() != null,
                                    Place.of(sample.waker()))));
                }
            }

            @Override
            public List<Told> finishBatch() {
                List<Told> batch = told;
                told = new ArrayList<>();
                return batch;
            }
        };
    }

    void commit(List<Told> batch) {
        batch.forEach(told -> told.span.tell(stories.of(told.story)));
    }

    void addTo(Map<String, @Nullable Object> data, Stacks stacks, boolean inline) {
        Numbering<Place> places = new Numbering<>();
        data.put(
                "stories",
                stories.values().stream()
                        .map(story -> List.of(
                                places.of(story.place),
                                Printable.of(story.call),
                                Printable.of(story.waitsOn),
                                story.isLent,
                                places.of(story.waker)))
                        .toList());
        data.put(
                "stacks",
                places.values().stream()
                        .map(place -> functionsOf(place, stacks, inline))
                        .toList());
    }

    private static List<Integer> functionsOf(Place place, Stacks stacks, boolean inline) {
        List<Frame> frames = new ArrayList<>();
        place.frames.forEach(location -> frames.addAll(Frame.at(location, inline)));
        if (place.cut != null) {
            frames.add(new Frame.Marker(place.cut));
        }
        return frames.stream()
                .map(frame -> stacks.numberOf(FunctionLabel.of(frame)))
                .toList();
    }
}
