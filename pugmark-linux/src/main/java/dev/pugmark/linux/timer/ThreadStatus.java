package dev.pugmark.linux.timer;

import dev.pugmark.linux.host.KernelFiles;

/** The text of a thread's status in /proc. It is empty if the thread is gone. */
record ThreadStatus(String text) {
    /** SIGCHLD, SIGCONT, SIGURG and SIGWINCH. */
    private static final long IGNORED_BY_DEFAULT = 1L << 16 | 1L << 17 | 1L << 22 | 1L << 27;

    static ThreadStatus of(int tid) {
        return new ThreadStatus(KernelFiles.text("/proc/" + tid + "/status") + "\n");
    }

    /** On a CPU, or waiting for one. */
    boolean isRunnable() {
        return field("State").startsWith("R");
    }

    boolean isHeld() {
        return field("State").startsWith("t");
    }

    boolean hasEnded() {
        String state = field("State");
        return state.isEmpty() || state.startsWith("Z") || state.startsWith("X");
    }

    boolean isTraced() {
        return number("TracerPid", 10) != 0;
    }

    int process() {
        return (int) number("Tgid", 10);
    }

    int parent() {
        return (int) number("PPid", 10);
    }

    /** With some characters escaped. */
    String name() {
        return text.substring(0, Math.max(0, text.indexOf('\n')));
    }

    /** Changes when a file's code is mapped or unmapped, unless one of the same size takes its place. */
    String codeSize() {
        return field("VmExe") + field("VmLib");
    }

    long timesBlocked() {
        return number("voluntary_ctxt_switches", 10);
    }

    long timesPreempted() {
        return number("nonvoluntary_ctxt_switches", 10);
    }

    boolean hasSignalToHandle() {
        return ((number("SigPnd", 16) | number("ShdPnd", 16)) & ~number("SigBlk", 16) & number("SigCgt", 16)) != 0;
    }

    /** Whether the kernel would have dropped the signal, had the thread not been traced. */
    boolean ignores(int signal) {
        return ((number("SigIgn", 16) | (IGNORED_BY_DEFAULT & ~number("SigCgt", 16))) >>> (signal - 1) & 1) != 0;
    }

    private long number(String key, int radix) {
        String value = field(key);
        return value.isEmpty() ? 0 : Long.parseUnsignedLong(value, radix);
    }

    private String field(String key) {
        int at = text.indexOf("\n" + key + ":");
        int end = at < 0 ? -1 : text.indexOf('\n', at + 1);
        return end < 0 ? "" : text.substring(at + key.length() + 2, end).strip();
    }
}
