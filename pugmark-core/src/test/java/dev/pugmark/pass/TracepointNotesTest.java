package dev.pugmark.pass;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleNotes;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.testkit.Recordings;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A tracepoint's raw field is taken, so the notes must share it. */
class TracepointNotesTest {
    private static final long COPY = SampleType.REGS_USER | SampleType.STACK_USER;
    private static final long CODE = 0x7000_0000L;
    private static final long STACK = 0x7ffd_0000L;
    private static final byte[] FIELDS = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

    @Test
    void theFieldsBeforeAndAfterTheNotesAreKept(@TempDir Path folder) {
        long[] registers = {STACK, STACK, CODE + 1};
        long[] stack = {0, CODE + 0x55};
        Path file = new Recordings()
                .withType(EventAttr.TYPE_TRACEPOINT)
                .withFields(SampleType.RAW | COPY | SampleType.WEIGHT, 0, 0b111 << 6)
                .withFeature(Feature.ARCH, 8, "x86_64")
                .mmap(Recordings.USER, 1, CODE, 0x1000, 0, "//anon")
                .sample(
                        Recordings.USER,
                        1,
                        1,
                        CODE + 1,
                        new long[0],
                        FIELDS.length,
                        FIELDS,
                        2L,
                        registers,
                        16L,
                        stack,
                        16L,
                        777L)
                .writeTo(folder.resolve("perf.data"));
        ByteBuffer out = ByteBuffer.allocateDirect(1 << 16).order(ByteOrder.LITTLE_ENDIAN);
        PerfData data = PerfData.open(file);
        EventAttr attr = data.header().events().list().getFirst().attr();
        new OpenRecording(data.input(), AnalysisOptions.defaults()).pass().run(() -> new Writer(out), _ -> {});

        SampleLayout layout =
                SampleLayout.of(SampleNotes.declaredIn(attr.with(AttrField.SAMPLE_TYPE, attr.sampleType() & ~COPY)));
        SampleReader fields = new SampleReader();
        fields.read(Bytes.of(out.flip(), out.order(), "a sample", 0), 0, layout);
        assertThat(fields.bytes.toArray(fields.rawAt, fields.rawSize)).isEqualTo(FIELDS);
        assertThat(fields.weight).isEqualTo(777);
        assertThat(fields.fieldsEnd()).isEqualTo(out.limit());
        StoredStack stored = new StoredStack();
        assertThat(stored.read(fields, layout)).isTrue();
        assertThat(stored.address(1)).isEqualTo(CODE + 0x55);
        assertThat(stored.end()).isEqualTo(StackEnd.ROOT);
    }

    private record Writer(ByteBuffer out) implements SampleConsumer<Integer> {
        @Override
        public void accept(ResolvedSample sample) {
            StoredStack.write(sample, null, out);
        }

        @Override
        public Integer finishBatch() {
            return out.position();
        }
    }
}
