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
import java.util.ArrayList;
import java.util.Arrays;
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

    @Test
    void threadsThatQueueWhileTheMainThreadWaitsForThemAreNotIdle() {
        List<WaitSite> sites = new ArrayList<>(List.of(site(PID, 300, 900, "pthread_join")));
        for (int i = 1; i <= 4; i++) {
            sites.add(site(PID, 150, 150L * i, "pthread_join"));
            sites.add(site(10 + i, 150L * i, 150L * i, "get_connection", "pthread_cond_wait"));
            sites.add(site(20 + i, 899, 899, "get_job", "pthread_cond_wait"));
        }
        IdleWaits idle = new IdleWaits(sites, NOTICEABLE);

        assertThat(sites).allMatch(site -> idle.has(site) == site.has("get_job"));
    }

    @Test
    void aTaskOfAJavaPoolIsWork() {
        String worker = "java.util.concurrent.ThreadPoolExecutor.runWorker";
        String park = "java.util.concurrent.locks.LockSupport.park";
        List<WaitSite> sites = new ArrayList<>();
        for (int i = 1; i <= 4; i++) {
            sites.add(site(10 + i, 900, 900, worker, "Pool.getConnection", park));
            sites.add(site(20 + i, 900, 900, worker, "java.util.concurrent.ThreadPoolExecutor.getTask", park));
        }
        IdleWaits idle = new IdleWaits(sites, NOTICEABLE);

        assertThat(sites).allMatch(site -> idle.has(site) != site.has("Pool.getConnection"));
    }

    private WaitSite site(int tid, long nanos, long end, String... functions) {
        List<FunctionLabel> stack = Arrays.stream(functions)
                .map(function -> new FunctionLabel(function, "app", FunctionLabel.Kind.NATIVE))
                .toList();
        Context thread = new Context(anyEvent(), "app", PID, tid, -1, 0, List.of());
        return new WaitSite(thread, stack, "futex 0x10", WaitKind.of(stack), nanos, 1, end, end);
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
