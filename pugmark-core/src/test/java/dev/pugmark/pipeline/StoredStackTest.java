package dev.pugmark.pipeline;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.DamagedInputException;
import dev.pugmark.records.RecordType;
import dev.pugmark.records.SampleLayout;
import dev.pugmark.records.SampleReader;
import dev.pugmark.records.SampleType;
import dev.pugmark.unwind.StackEnd;
import dev.pugmark.unwind.UnwindMethod;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The format as its manual defines it, byte by byte. Recordings that have it must stay readable. */
class StoredStackTest {
    private static final SampleLayout LAYOUT = new SampleLayout(SampleType.CALLCHAIN, 0, 0, 0, 0, 1, 0);
    private static final long[] CHAIN = {-128, 0xffffffff81000000L, -512, 0x1000, 0x2004, 0x3004, 0x4005};

    private final StoredStack stored = new StoredStack();

    @ParameterizedTest
    @CsvSource({"true, 504d5557 01 02 0400 0101 02c4 0182 0000", "false, 504d5557 01 02 0004 0101 02c4 0182 0000"})
    void versionOne(boolean littleEndian, String trailer) {
        assertThat(read(littleEndian, trailer)).isTrue();
        assertThat(stored.end()).isEqualTo(StackEnd.STACK_COPY_TOO_SHORT);
        assertThat(IntStream.range(0, stored.size())
                        .mapToObj(i -> Long.toHexString(stored.address(i)) + " "
                                + stored.method(i).label() + " " + stored.isReturnAddress(i)))
                .containsExactly("1000 sample false", "2005 cfi true", "3005 cfi true", "4005 kernel true");
    }

    @Test
    void theNumbersNeverChange() {
        assertThat(IntStream.rangeClosed(1, 8)
                        .mapToObj(code ->
                                requireNonNull(UnwindMethod.forCode(code)).label()))
                .containsExactly("sample", "kernel", "sframe", "cfi", "fp", "backchain", "code", "signal");
        assertThat(IntStream.rangeClosed(1, 8)
                        .mapToObj(code -> requireNonNull(StackEnd.forCode(code)).name()))
                .containsExactly(
                        "ROOT",
                        "STACK_COPY_TOO_SHORT",
                        "NO_UNWIND_INFO",
                        "BINARY_MISSING",
                        "CORRUPT",
                        "REGISTERS_MISSING",
                        "CHAIN_TOO_SHORT",
                        "DEFERRED_MISSING");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "00000000 01 01 0000", "504d5557 02 01 0000"})
    void anythingElseIsAPlainChain(String trailer) {
        assertThat(read(true, trailer)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"0800 0801 000000000000", "0400 0001 000000000000", "0400 0501 000000000000", "0400"})
    void notesThatDoNotFitTheChainAreDamage(String rest) {
        assertThatThrownBy(() -> read(true, "504d5557 01 01" + rest)).isInstanceOf(DamagedInputException.class);
    }

    private boolean read(boolean littleEndian, String trailer) {
        ByteBuffer record =
                ByteBuffer.allocateDirect(256).order(littleEndian ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        record.putInt(RecordType.SAMPLE).putInt(0).putLong(CHAIN.length);
        LongStream.of(CHAIN).forEach(record::putLong);
        record.put(HexFormat.of().parseHex(trailer.replace(" ", "")));
        record.putShort(6, (short) record.position());
        SampleReader fields = new SampleReader();
        fields.read(Bytes.of(record.flip(), record.order(), "a sample", 0), 0, LAYOUT);
        return stored.read(fields);
    }
}
