package dev.pugmark.pass;

/** What a command does with samples. Each thread has its own, and their results come out in the order of the samples. */
public interface SampleConsumer<R> {
    SampleConsumer<Boolean> IGNORING = new SampleConsumer<>() {
        @Override
        public void accept(ResolvedSample sample) {}

        @Override
        public Boolean finishBatch() {
            return true;
        }
    };

    void accept(ResolvedSample sample);

    /** Gets those that {@link Pass#including} asks for, whatever thread or place the filter chooses. */
    default void acceptSide(SideRecord record) {}

    /** The result for the samples since the last call. */
    R finishBatch();
}
