package dev.pugmark.analysis.waits;

import org.junit.jupiter.api.Test;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import java.util.List;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.EventAttr;
import static org.assertj.core.api.Assertions.assertThat;

class IdleWaitsTest {
    private static final int PID = 7;
    private static final long NOTICEABLE = 10;

    @Test
    void theSleepOfAThreadForEachTaskIsNoWaitForWork() {
        WaitSite heartbeat = sleep(8, "heartbeat", 1000);
        WaitSite task = sleep(9, "task", 3);
        IdleWaits idle = new IdleWaits(List.of(heartbeat, task), NOTICEABLE);
        assertThat(idle.has(heartbeat)).isTrue();
        assertThat(idle.has(task)).isFalse();
    }

    private static WaitSite sleep(int tid, String function, long nanos) {
        return new WaitSite(
                new Context(new Event(0, EventAttr.ZERO, new long[0]), "app", PID, tid, -1, 0, List.of()),
                List.of(new FunctionLabel(function, "app", FunctionLabel.Kind.NATIVE)),
                "timer",
                WaitKind.OTHER,
                nanos,
                1,
                1000,
                nanos > NOTICEABLE ? 1000 : 0);
    }
}
