package dev.pugmark.e2e.fuzz;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.TracepointRecordings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What changed bytes seldom lead to: notes and switches that are each well formed, but make no sense together. */
@Timeout(120)
class HostileNotesTest {
    private static final int EVENT_UPDATE = 78;

    @TempDir
    Path folder;

    @Test
    void switchesWakeUpsAndSamplesInAnyOrderAreRead() throws IOException {
        for (int seed = 0; seed < Integer.getInteger("orders", 12); seed++) {
            byte[] recording = disordered(new Random(seed));
            for (String reader : Parser.NOTE_READERS) {
                assertThatCode(() -> Parser.runReader(reader, folder, recording))
                        .as("%s with seed %d", reader, seed)
                        .doesNotThrowAnyException();
            }
        }
    }

    @Test
    void longChainsOfInlinedFramesAreRefusedBeforeTheyFillTheHeap() throws IOException {
        assertThatThrownBy(
                        () -> Parser.runReader("report --stdio --wall", folder, NoteSeeds.inlinedDeeply(2000, folder)))
                .isInstanceOf(PugmarkException.class)
                .hasMessageContaining("inlined");
    }

    /** Rounds promise an order that the times do not keep. */
    private byte[] disordered(Random random) throws IOException {
        TracepointRecordings recording = new TracepointRecordings();
        recording.file.exec(7, "seven").fork(8, 8, 7);
        if (random.nextBoolean()) {
            recording.file.record(EVENT_UPDATE, 0, WaitNotes.BEGIN, 0L, timeOf(random), -1L);
            recording.file.record(EVENT_UPDATE, 0, WaitNotes.END, 0L, timeOf(random));
        }
        recording.switched(1, 0, 0, 0, 7, 0x1200).woke(2, 0, 7, 8).switched(3, 0, 7, 1, 8, 0x1200);
        boolean hasRecords = random.nextBoolean();
        for (int i = 0; i < 80; i++) {
            long time = timeOf(random);
            int tid = 7 + random.nextInt(2);
            int cpu = random.nextInt(2);
            Recordings file = recording.file.at(time).onCpu(cpu);
            switch (random.nextInt(hasRecords ? 8 : 6)) {
                case 0, 1 -> recording.switched(time, cpu, tid, random.nextInt(3), 15 - tid, 0x1200);
                case 2 -> recording.woke(time, cpu, 15 - tid, tid);
                case 3 -> recording.charged(time, cpu, tid, timeOf(random));
                case 4, 5 -> file.sample(Recordings.USER, tid, tid, 0x1200, new long[0], 4, 0);
                default -> file.sideBand(14, random.nextInt(2) << 13, tid, tid);
            }
            file.round().round();
        }
        return Files.readAllBytes(recording.writeTo(folder.resolve("disordered")));
    }

    private static long timeOf(Random random) {
        return random.nextInt(40) == 0 ? random.nextLong() : random.nextLong(1, 1_000_000_000);
    }
}
