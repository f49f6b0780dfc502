package dev.pugmark.linux.record;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BacklogTest {
    /** The larger items fill blocks, which are then used again. */
    @ParameterizedTest
    @CsvSource({"1500, 5000", "1200000, 60"})
    void whatOutgrowsTheMemoryComesBackInOrder(int largest, int count) {
        Random random = new Random(1);
        ArrayDeque<byte[]> expected = new ArrayDeque<>();
        try (Backlog backlog = new Backlog(3L * largest)) {
            for (int i = 0; i < count || !expected.isEmpty(); i++) {
                if (i < count && (expected.isEmpty() || random.nextBoolean())) {
                    byte[] bytes = new byte[1 + random.nextInt(largest)];
                    random.nextBytes(bytes);
                    backlog.add(Backlog.Kind.RECORDS, ByteBuffer.wrap(bytes));
                    expected.add(bytes);
                } else {
                    assertThat(requireNonNull(backlog.poll(0)).bytes()).isEqualTo(ByteBuffer.wrap(expected.remove()));
                }
            }
            assertThat(backlog.poll(0)).isNull();
        }
    }
}
