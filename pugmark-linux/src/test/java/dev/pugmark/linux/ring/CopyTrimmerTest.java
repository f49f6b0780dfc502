package dev.pugmark.linux.ring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CopyTrimmerTest {
    private static final int ROOM = 256;

    private static void sample(ByteBuffer out, long number, int room, int used) {
        out.putInt(RecordType.SAMPLE).putShort((short) 0).putShort((short) (32 + room));
        out.putLong(number).putLong(room);
        for (int at = 0; at < room; at += Long.BYTES) {
            out.putLong(number + at);
        }
        out.putLong(used);
    }

    private static ByteBuffer buffer() {
        return ByteBuffer.allocateDirect(4096).order(ByteOrder.nativeOrder());
    }

    @Test
    void onlyUnusedRoomIsLeftOutWhereverTheRingWraps() {
        CopyTrimmer trimmer = new CopyTrimmer(List.of(EventAttr.ZERO
                .with(AttrField.SAMPLE_TYPE, SampleType.IP | SampleType.STACK_USER)
                .with(AttrField.SAMPLE_STACK_USER, ROOM)));
        Random random = new Random(1);
        for (int round = 0; round < 500; round++) {
            ByteBuffer written = buffer();
            ByteBuffer expected = buffer();
            for (int left = random.nextInt(12); left > 0; left--) {
                long number = random.nextLong();
                int used = random.nextInt(ROOM + 1);
                if (random.nextInt(3) == 0) {
                    for (ByteBuffer out : List.of(written, expected)) {
                        out.putInt(RecordType.SWITCH)
                                .putShort((short) 0)
                                .putShort((short) 16)
                                .putLong(number);
                    }
                } else {
                    sample(written, number, ROOM, used);
                    sample(expected, number, Math.max(Long.BYTES, (used + 7) & -8), used);
                }
            }
            ByteBuffer ring = buffer();
            long from = 8L * random.nextInt(1 << 30);
            for (int at = 0; at < written.position(); at++) {
                ring.put((int) (from + at) & 4095, written.get(at));
            }
            ByteBuffer target = buffer();
            assertThat(target.limit(trimmer.copy(ring, from, from + written.position(), target)))
                    .isEqualTo(expected.flip());
        }
    }
}
