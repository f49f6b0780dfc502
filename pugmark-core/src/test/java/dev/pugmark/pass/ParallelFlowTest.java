package dev.pugmark.pass;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.trace.flow.Chunk;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Trace;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParallelFlowTest {
    private static final int CHUNKS = 1000;

    private int given;

    @ParameterizedTest
    @CsvSource({"1,0", "3,0", "3,1000000"})
    void onlyAFewChunksAreDecodedAheadOfTheReader(int streams, long clockError) {
        List<Trace.Source> sources = IntStream.range(0, streams)
                .<Trace.Source>mapToObj(cpu -> new Ticks(cpu, cpu == 0 ? clockError : 0))
                .toList();
        int read = 0;
        try (Flow flow = new ParallelFlow(new Trace(sources, true), 2)) {
            while (flow.next() != null) {
                assertThat(given - ++read).isLessThan(30);
            }
        }
        assertThat(read).isEqualTo(streams * CHUNKS);
    }

    /** Each chunk has one mark, a little after its start, and later still by the error. */
    private final class Ticks implements Trace.Source {
        private final int cpu;
        private final long error;
        private int count;

        Ticks(int cpu, long error) {
            this.cpu = cpu;
            this.error = error;
        }

        @Override
        public int cpu() {
            return cpu;
        }

        @Override
        public int tid() {
            return -1;
        }

        @Override
        public void printPackets(OutputStream out, Consumer<Gap> gaps) {}

        @Override
        public String name() {
            return "cpu " + cpu;
        }

        @Override
        public @Nullable Chunk nextChunk() {
            if (count == CHUNKS) {
                return null;
            }
            given++;
            long start = 10L * ++count;
            return new Chunk() {
                @Override
                public long startTime() {
                    return start;
                }

                @Override
                public boolean decode(FlowBatch batch) {
                    batch.mark(Mark.TIME, start + 5 + error, 0, null);
                    batch.mark(Mark.ADDRESS, start, 0, null);
                    return false;
                }
            };
        }
    }
}
