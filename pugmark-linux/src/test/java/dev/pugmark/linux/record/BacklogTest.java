package dev.pugmark.linux.record;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BacklogTest {
    @Test
    void whatOutgrowsTheMemoryComesBackInOrder() throws InterruptedException {
        Random random = new Random(1);
        ArrayDeque<byte[]> expected = new ArrayDeque<>();
        try (Backlog backlog = new Backlog(2000)) {
            for (int i = 0; i < 5000 || !expected.isEmpty(); i++) {
                if (i < 5000 && (expected.isEmpty() || random.nextBoolean())) {
                    byte[] bytes = new byte[1 + random.nextInt(1500)];
                    random.nextBytes(bytes);
                    backlog.add(Backlog.Kind.RECORDS, ByteBuffer.wrap(bytes));
                    expected.add(bytes);
                } else {
                    assertThat(requireNonNull(backlog.poll(0)).bytes()).isEqualTo(expected.remove());
                }
            }
            assertThat(backlog.poll(0)).isNull();
        }
    }
}
