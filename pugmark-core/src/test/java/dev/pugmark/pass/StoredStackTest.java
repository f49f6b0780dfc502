package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleNotes;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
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
    private static final SampleLayout LAYOUT =
            SampleLayout.of(EventAttr.ZERO.with(AttrField.SAMPLE_TYPE, SampleType.CALLCHAIN));
    private static final EventAttr WITH_NOTES = EventAttr.ZERO
            .with(AttrField.SAMPLE_TYPE, SampleType.CALLCHAIN | SampleType.RAW)
            .with(AttrField.SIG_DATA, 0x5055474d41524b01L);
    private static final long[] CHAIN = {-128, 0xffffffff81000000L, -512, 0x1000, 0x2004, 0x3004, 0x4005};

    private final StoredStack stored = new StoredStack();
    private final SampleReader fields = new SampleReader();

    @ParameterizedTest
    @CsvSource({
        "true, 0, 14000000 01 0900 02 0400 0101 02c4 0182 000000000000 1200",
        "false, 0, 00000014 01 0009 02 0004 0101 02c4 0182 000000000000 0012",
        // A tracepoint's own bytes, and a note of a later release.
        "true, 4, 1c000000 aabbccdd 7f 0200 0101 01 0900 02 0400 0101 02c4 0182 0000000000 1600"
    })
    void notesEndTheRawField(boolean littleEndian, int kernelBytes, String raw) {
        assertThat(read(SampleLayout.of(WITH_NOTES), littleEndian, raw)).isTrue();
        assertThat(fields.rawSize).isEqualTo(kernelBytes);
        assertThat(fields.fieldsEnd()).isEqualTo(fields.recordEnd());
        assertPlantedStack();
    }

    @Test
    void notesAreWrittenAfterTheKernelsBytes() {
        read(SampleLayout.of(WITH_NOTES.with(AttrField.SIG_DATA, 0)), true, "04000000 aabbccdd");
        ByteBuffer out = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
        int field = SampleNotes.beginField(fields, out);
        SampleNotes.endNote(SampleNotes.beginNote(9, out), out.putShort((short) 0x1234));
        SampleNotes.endField(field, out);
        assertThat(HexFormat.of().formatHex(out.array(), 0, out.position()))
                .isEqualTo("0c000000aabbccdd0902003412000600");
    }

    @ParameterizedTest
    @CsvSource({"0, 20", "0x5055474d41524b02, 0"})
    void rawDataIsNotesOnlyIfTheAttrSaysSoInAVersionThatWeKnow(long mark, int kernelBytes) {
        String raw = "14000000 01 0900 02 0400 0101 02c4 0182 000000000000 1200";
        assertThat(read(SampleLayout.of(WITH_NOTES.with(AttrField.SIG_DATA, mark)), true, raw))
                .isFalse();
        assertThat(fields.rawSize).isEqualTo(kernelBytes);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "04000000 0000 0300",
                "04000000 0109 0200",
                "0c000000 01 0900 02 0000 00000000 0a00",
                "0c000000 01 0100 02 000000000000 0a00"
            })
    void notesThatOverrunAreDamage(String raw) {
        assertThatThrownBy(() -> read(SampleLayout.of(WITH_NOTES), true, raw))
                .isInstanceOf(DamagedInputException.class);
    }

    @ParameterizedTest
    @CsvSource({"true, 504d5557 01 02 0400 0101 02c4 0182 0000", "false, 504d5557 01 02 0004 0101 02c4 0182 0000"})
    void theTrailerOfTheFirstRelease(boolean littleEndian, String trailer) {
        assertThat(read(littleEndian, trailer)).isTrue();
        assertPlantedStack();
    }

    private void assertPlantedStack() {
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
        return read(LAYOUT, littleEndian, trailer);
    }

    private boolean read(SampleLayout layout, boolean littleEndian, String rest) {
        ByteBuffer record =
                ByteBuffer.allocateDirect(256).order(littleEndian ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        record.putInt(RecordType.SAMPLE).putInt(0).putLong(CHAIN.length);
        LongStream.of(CHAIN).forEach(record::putLong);
        record.put(HexFormat.of().parseHex(rest.replace(" ", "")));
        record.putShort(6, (short) record.position());
        fields.read(Bytes.of(record.flip(), record.order(), "a sample", 0), 0, layout);
        return stored.read(fields, layout);
    }
}
