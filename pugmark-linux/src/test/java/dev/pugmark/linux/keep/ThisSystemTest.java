package dev.pugmark.linux.keep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.Live;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ThisSystemTest {
    @Test
    void theEventsClockRunsAndIsNearTheUptime() {
        Live.requirePerfEvents();
        long first = new ThisSystem().eventClock();
        assertThat(new ThisSystem().eventClock()).isGreaterThan(first);
        assertThat((double) first / System.nanoTime()).isGreaterThan(0.5);
    }

    @Test
    void theGenerationIsTheOneThatLsattrPrints(@TempDir Path folder) throws IOException {
        Path file = Files.createFile(folder.resolve("file"));
        Run lsattr = Run.in(folder, Prerequisites.tool("lsattr"), "-v", file);
        long expected =
                lsattr.status() == 0 ? Long.parseLong(lsattr.out().strip().split(" ", -1)[0]) : 0;
        assertThat(new ThisSystem().generationOf(file.toString())).isEqualTo(expected);
    }
}
