package dev.pugmark.counters;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Counts whole CPUs and a control group. It runs in a guest, which has an empty group named {@code chosen}. */
public final class SystemWideCheck {
    private SystemWideCheck() {}

    public static void main(String[] args) throws IOException {
        try (var machine = Counters.open(Subject.cpus(), "instructions");
                var group = Counters.open(Subject.cgroup("chosen"), "instructions")) {
            Counts outside = group.measure(SystemWideCheck::work);
            Files.writeString(Path.of("/sys/fs/cgroup/chosen/cgroup.procs"), "0");
            Counts inside = group.measure(SystemWideCheck::work);
            long all = machine.read().get(0).value();
            System.out.println("outside the cgroup " + outside + ", inside " + inside + ", on all CPUs " + all);
            long own = inside.get(0).value();
            if (outside.get(0).value() != 0 || own < 1_000_000 || all < 2 * own) {
                throw new AssertionError("wrong counts");
            }
        }
    }

    private static void work() {
        for (int i = 0; i < 1_000_000; i++) {
            HardwareCheck.sink = i;
        }
    }
}
