package dev.pugmark.recording.tracepoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.perfdata.Tracepoint;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TracepointTextTest {
    private static final List<Tracepoint.Field> FIELDS = List.of(
            new Tracepoint.Field("common_pid", "int", 0, 4, true),
            new Tracepoint.Field("count", "int", 4, 4, true),
            new Tracepoint.Field("where", "void *", 8, 8, false),
            new Tracepoint.Field("path", "__data_loc char[]", 16, 4, false));

    @Test
    void fieldsThatOverlapManyTimesAreDamage() {
        List<Tracepoint.Field> fields = Collections.nCopies(10_000, new Tracepoint.Field("all", "u8[]", 0, 0, false));
        TracepointText text = new TracepointText(new Tracepoint(1, "test", "event", fields, ""));
        Bytes raw = Bytes.copyOf(new byte[60_000], ByteOrder.LITTLE_ENDIAN, "raw");
        assertThatThrownBy(() -> text.of(raw, _ -> null)).hasMessageContaining("overlap");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '`', textBlock = """
            "%d %u %5d|%-4d|%04x", REC->count, REC->count, 1 + 2 * 3, 7 % 4, 255 @ -2 4294967294     7|3   |00ff
            "%s %.2s %c%%", __get_str(path), __get_str(path), 'x' @ /tmp /t x%
            "%ps %pS %p", REC->where, (void *)REC->where, REC->where @ start start+0x4 0xffffffff81000004
            "%s", REC->count < 0 ? "below" : "above" @ below
            "%s", __print_flags(11, "|", { 1, "A" }, { (1UL << 1), "B" }, { 4, "C" }) @ A|B|0x8
            "%s", __print_symbolic(-REC->count, { 1, "one" }, { 2, "two" }) @ two
            "%s", some_kernel_function(REC->count) @ count=-2 where=start+0x4 path=/tmp
            "%d %d", REC->count @ count=-2 where=start+0x4 path=/tmp
            "%d", ((((REC->missing @ count=-2 where=start+0x4 path=/tmp
            """)
    void followsTheFormatOrFallsBackOnNames(String format, String expected) {
        byte[] raw = ByteBuffer.allocate(25)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(9)
                .putInt(-2)
                .putLong(0xffffffff81000004L)
                .putInt(5 << 16 | 20)
                .put("/tmp".getBytes(UTF_8))
                .array();
        TracepointText text = new TracepointText(new Tracepoint(1, "test", "event", FIELDS, format));
        assertThat(text.of(Bytes.copyOf(raw, ByteOrder.LITTLE_ENDIAN, "raw"), _ -> "start+0x4"))
                .isEqualTo(expected);
    }
}
