package dev.pugmark.linux.stat;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Topology;
import dev.pugmark.linux.open.Target;
import java.util.Arrays;

/**
 * Where the counts of one line were made.
 *
 * @param number that of the CPU, core, socket or thread
 * @param thread a thread's name; else empty
 */
record Place(Aggregation kind, int socket, int die, int number, String thread) implements Comparable<Place> {
    static Place of(Aggregation kind, Target target, Topology topology) {
        int cpu = target.cpu();
        return switch (kind) {
            case ALL -> new Place(kind, 0, 0, 0, "");
            case CPU -> new Place(kind, 0, 0, cpu, "");
            case CORE -> new Place(kind, topology.socketOf(cpu), topology.dieOf(cpu), topology.coreOf(cpu), "");
            case SOCKET -> new Place(kind, 0, 0, topology.socketOf(cpu), "");
            case THREAD ->
                new Place(kind, 0, 0, target.thread(), KernelFiles.text("/proc/" + target.thread() + "/comm"));
        };
    }

    /** As perf writes it. */
    String name() {
        return switch (kind) {
            case ALL -> "";
            case CPU -> "CPU" + number;
            case CORE -> "S" + socket + "-D" + die + "-C" + number;
            case SOCKET -> "S" + number;
            case THREAD -> thread + "-" + number;
        };
    }

    @Override
    public int compareTo(Place other) {
        return Arrays.compare(new int[] {socket, die, number}, new int[] {other.socket, other.die, other.number});
    }
}
