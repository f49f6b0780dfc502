package dev.pugmark.analysis.waits;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Recordings;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdleWaitsTest {
    private static final int PID = 7;
    private static final long NOTICEABLE = 10;

    @TempDir
    Path folder;

    @Test
    void theSleepOfAThreadForEachTaskIsNoWaitForWork() {
        WaitSite heartbeat = sleep(8, "heartbeat", 1000);
        WaitSite task = sleep(9, "task", 3);
        IdleWaits idle = new IdleWaits(List.of(heartbeat, task), NOTICEABLE);
        assertThat(idle.has(heartbeat)).isTrue();
        assertThat(idle.has(task)).isFalse();
    }

    private Event anyEvent() {
        Path file = new Recordings().sample(Recordings.USER, PID, 0x1000).writeTo(folder.resolve("perf.data"));
        try (OpenRecording recording = new OpenRecording(Input.of(file), AnalysisOptions.defaults())) {
            return recording.data().header().events().list().getFirst();
        }
    }

    private WaitSite sleep(int tid, String function, long nanos) {
        return new WaitSite(
                new Context(anyEvent(), "app", PID, tid, -1, 0, List.of()),
                List.of(new FunctionLabel(function, "app", FunctionLabel.Kind.NATIVE)),
                "timer",
                WaitKind.OTHER,
                nanos,
                1,
                1000,
                nanos > NOTICEABLE ? 1000 : 0);
    }
}
