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

    /** The result for the samples since the last call. */
    R finishBatch();
}
