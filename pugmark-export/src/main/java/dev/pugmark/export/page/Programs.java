package dev.pugmark.export.page;

import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The program of each process with several threads. Its first thread has that name, but often only waits and so has no samples. */
final class Programs implements MachineListener {
    private final Map<Integer, String> names = new HashMap<>();
    private @Nullable Machine machine;

    @Override
    public void began(Machine machine) {
        this.machine = machine;
    }

    @Override
    public void threadChanged(ThreadChange change) {
        int pid = change.pid();
        if (machine == null || change.kind() == ThreadChange.Kind.EXITED) {
            return;
        }
        if (change.tid() != pid || names.containsKey(pid)) {
            String name = machine.knownTask(pid, pid).comm();
            if (!name.equals(":" + pid)) {
                names.put(pid, Printable.of(name));
            }
        }
    }

    String of(Threads.Entry thread, Threads threads) {
        return names.getOrDefault(thread.pid(), threads.processName(thread));
    }
}
