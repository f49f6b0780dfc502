package dev.pugmark.analysis.sched;

/** One thread's life. An id that is used again makes another. */
public final class SchedThread {
    final int tid;
    int pid = -1;
    int parent = -1;
    String comm = "";
    boolean hasExited;

    /** When it last left a CPU, and in which state; 0 if it has not. */
    long leftAt;

    char leftAs;

    /** Since when it has been ready to run; 0 if it is not, or that was not seen. */
    long readyAt;

    boolean isRunning;

    SchedThread(int tid) {
        this.tid = tid;
    }

    /** 0 for a CPU's idle thread. */
    public int tid() {
        return tid;
    }

    /** -1 if the recording does not say. */
    public int pid() {
        return pid;
    }

    /** The thread that made it; -1 if the recording does not say. */
    public int parent() {
        return parent;
    }

    /** Its latest name. */
    public String comm() {
        return comm;
    }

    public boolean hasExited() {
        return hasExited;
    }
}
