package dev.pugmark.trace.flow;

/** A chunk that is nothing but a gap. */
public record Loss(Gap gap) implements Chunk {
    @Override
    public long startTime() {
        return 0;
    }

    @Override
    public boolean decode(FlowBatch batch) {
        batch.mark(Mark.GAP, 0, 0, gap);
        return false;
    }
}
