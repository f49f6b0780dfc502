package dev.pugmark.linux.wait;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class WaitWatcherTest {
    @Test
    @Timeout(60)
    void aLookThatIsUnderWayDoesNotAnswerTheWishForANewOne() throws Exception {
        Process sleeper =
                Run.start(new ProcessBuilder(Prerequisites.tool("sleep").toString(), "120"));
        int pid = (int) sleeper.pid();
        CountDownLatch copied = new CountDownLatch(1);
        CountDownLatch asked = new CountDownLatch(1);
        CountDownLatch twoLooks = new CountDownLatch(4);
        // A look reads the clock before and after it copies the stack.
        LongSupplier clock = () -> {
            twoLooks.countDown();
            if (twoLooks.getCount() == 2) {
                copied.countDown();
                try {
                    asked.await();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
            return System.nanoTime();
        };
        try (WaitWatcher watcher = new WaitWatcher(clock, false, 0)) {
            while (!KernelFiles.field(KernelFiles.text("/proc/" + pid + "/status"), "State")
                    .startsWith("S")) {
                Thread.sleep(10);
            }
            watcher.mayWait(pid, pid);
            copied.await();
            watcher.lookAgain();
            asked.countDown();
            assertThat(twoLooks.await(30, TimeUnit.SECONDS)).isTrue();
        } finally {
            sleeper.destroy();
        }
    }
}
