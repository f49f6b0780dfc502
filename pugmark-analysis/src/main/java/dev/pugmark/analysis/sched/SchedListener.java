package dev.pugmark.analysis.sched;

/** Hears what the scheduler did, in the order of time. Times are in nanoseconds. */
public interface SchedListener {
    /** A thread has left its CPU. */
    default void left(Turn turn) {}

    /** {@code readyAt} is 0 if it is not known since when the thread had wanted a CPU. */
    default void arrived(SchedThread thread, int cpu, long readyAt, long time) {}

    default void woke(SchedThread waker, SchedThread woken, int cpu, long time) {}

    default void migrated(Migration migration) {}

    /** The kernel has counted this much more time on a CPU for a thread. */
    default void charged(SchedThread thread, int cpu, long nanos) {}

    /**
     * One stay on a CPU.
     *
     * @param start equals {@code end} if the thread was not seen to arrive; it then has no wait or delay either
     * @param waited the time off the CPU before it, which began in the state {@code waitedAs}
     * @param delay the part of that wait in which the thread could have run
     * @param state the kernel's letter for why it left, such as R (preempted), S (asleep) or D (in I/O)
     */
    record Turn(
            SchedThread thread,
            int cpu,
            long start,
            long end,
            long waited,
            char waitedAs,
            long delay,
            char state,
            String nextComm,
            int nextTid) {}

    /** {@code by} ran on {@code cpu} when the kernel moved the other thread. */
    record Migration(SchedThread by, SchedThread moved, int cpu, long time, int fromCpu, int toCpu) {}
}
