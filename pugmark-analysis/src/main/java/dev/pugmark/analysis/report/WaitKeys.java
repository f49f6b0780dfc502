package dev.pugmark.analysis.report;

import dev.pugmark.pass.HeldSample;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.TracepointData;
import dev.pugmark.pass.Wait;
import java.util.List;
import java.util.function.Function;

/** The sort keys of {@code --off-cpu} and {@code --wall}. */
public final class WaitKeys {
    public static final String RUNNING = Wait.State.RUNNING.label();
    public static final SortKey STATE =
            key("state", "State", RUNNING, wait -> wait.state().label());
    public static final SortKey WAITS_ON = key("waits_on", "Waits On", "", Wait::waitsOn);

    static final List<SortKey> ALL = List.of(
            STATE,
            new SortKey("syscall", "System Call", null, null, WaitKeys::systemCall),
            WAITS_ON,
            new SortKey("waker", "Waker", null, null, WaitKeys::waker));

    private WaitKeys() {}

    private static SortKey key(String name, String title, String onCpu, Function<Wait, String> text) {
        return new SortKey(name, title, null, null, sample -> {
            Wait wait = sample.waited();
            return wait == null ? onCpu : text.apply(wait);
        });
    }

    private static String systemCall(ResolvedSample sample) {
        Wait wait = sample.waited();
        return wait == null ? TracepointKeys.valueOf(sample, TracepointData.SYSTEM_CALL, false) : wait.systemCall();
    }

    private static String waker(ResolvedSample sample) {
        Wait wait = sample.waited();
        Wait.Waker waker = wait == null ? null : wait.waker();
        if (waker == null || waker.isInterrupt()) {
            return waker == null ? "" : "[interrupt]";
        }
        HeldSample stack = waker.stack();
        return waker.tid() + (stack == null ? "" : ":" + stack.task().comm());
    }
}
