package dev.pugmark.linux.keep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.Live;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeeperTest {
    private static final int PID = Integer.MAX_VALUE;
    private static final int PID_FIELD = 24;
    private static final int STAMP_FIELD = 40;

    @Test
    void aFileThatIsFoundLaterDoesNotStandForOneThatWasMissed(@TempDir Path folder) throws IOException {
        Live.requirePerfEvents();
        Path program = folder.resolve("program");
        try (Keeper keeper = new Keeper(null, null, null)) {
            ByteBuffer missed = noteOf(keeper, program, 1);
            assertThat(missed.getLong(PID_FIELD)).isZero();
            assertThat(missed.getLong(STAMP_FIELD)).isZero();

            Files.copy(Path.of("/proc/self/exe"), program);
            ByteBuffer found = noteOf(keeper, program, 2);
            assertThat(found.getLong(STAMP_FIELD)).isNotZero();
            assertThat(found.getLong(PID_FIELD)).as("it is about one mapping").isEqualTo(PID);
        }
    }

    /** Every mapping has the same key, as when a file without a build id is overwritten in place. */
    private static ByteBuffer noteOf(Keeper keeper, Path file, long time) {
        MmapRecord mmap = new MmapRecord(
                Misc.USER, PID, PID, 4096, 4096, 0, null, 0, 7, 7, time, MmapRecord.EXECUTE, 0, file.toString());
        keeper.add(new MappedBinary(mmap, 0, Long.MAX_VALUE));
        while (!keeper.isDone()) {
            Thread.onSpinWait();
        }
        return ByteBuffer.wrap(keeper.takeNotes().toArray()).order(ByteOrder.nativeOrder());
    }
}
