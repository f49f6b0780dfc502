package dev.pugmark.recording.records;

/** The {@code misc} field of a record's header. */
public final class Misc {
    public static final int MODE_MASK = 7;
    public static final int KERNEL = 1;
    public static final int USER = 2;
    public static final int HYPERVISOR = 3;
    public static final int GUEST_KERNEL = 4;
    public static final int GUEST_USER = 5;

    public static final int MMAP_DATA = 1 << 13;
    public static final int COMM_EXEC = 1 << 13;
    /** On a FORK that a tool made up for a process that was already running: its mappings follow. */
    public static final int FORK_EXEC = 1 << 13;

    public static final int SWITCH_OUT = 1 << 13;
    public static final int SWITCH_OUT_PREEMPT = 1 << 14;
    /** On a sample: the hardware gave its address (PEBS, IBS), and the registers are from later. */
    public static final int EXACT_IP = 1 << 14;

    public static final int MMAP_BUILD_ID = 1 << 14;
    public static final int BUILD_ID_SIZE = 1 << 15;
    /** On LOST_SAMPLES: a BPF filter dropped them on purpose. */
    public static final int LOST_SAMPLES_BPF = 1 << 15;

    private Misc() {}

    public static boolean isGuest(int mode) {
        return mode == GUEST_KERNEL || mode == GUEST_USER;
    }

    public static boolean isKernel(int mode) {
        return mode == KERNEL || mode == GUEST_KERNEL;
    }
}
