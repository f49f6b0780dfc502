package dev.pugmark.linux.open;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.machine.identity.TaskStat;
import java.io.File;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * What is measured. With no process, thread or CPU named it is the command.
 *
 * @param cpus the CPUs to measure as a whole; empty to follow threads
 * @param inherit whether new threads and child processes are measured too
 */
public record Scope(List<Integer> processes, List<Integer> threads, List<Integer> cpus, boolean inherit) {
    public static final Scope COMMAND = new Scope(List.of(), List.of(), List.of(), true);

    public boolean isAttached() {
        return !processes.isEmpty() || !threads.isEmpty();
    }

    public boolean isCpuWide() {
        return !cpus.isEmpty();
    }

    public boolean isCommand() {
        return !isAttached() && !isCpuWide();
    }

    /** The named threads, and those that the named processes have now. */
    public List<Integer> currentThreads() {
        Set<Integer> all = new LinkedHashSet<>(threads);
        for (int process : processes) {
            List<Integer> tasks = KernelFiles.numberedEntries("/proc/" + process + "/task");
            all.addAll(tasks.isEmpty() ? List.of(process) : tasks);
        }
        return List.copyOf(all);
    }

    /** Refuses ids that name nothing. */
    public void requireAlive() {
        for (List<Integer> ids : List.of(processes, threads)) {
            for (int id : ids) {
                if (id <= 0 || !new File("/proc/" + id).exists()) {
                    throw new PugmarkException("there is no process or thread " + id + "; check the id with ps");
                }
            }
        }
    }

    /** Whether all the named processes and threads have ended. */
    public boolean hasEnded() {
        for (int thread : currentThreads()) {
            String state = new TaskStat(KernelFiles.text("/proc/" + thread + "/task/" + thread + "/stat"))
                    .text(TaskStat.STATE);
            if (!state.isEmpty() && !state.equals("Z")) {
                return false;
            }
        }
        return isAttached();
    }
}
