package dev.pugmark.linux.host;

/**
 * What decides whether this process may use perf events.
 *
 * @param paranoid the sysctl {@code kernel.perf_event_paranoid}, or {@link #NO_PERF_EVENTS}
 * @param capabilities the effective capabilities, as a mask
 * @param seccomp whether a filter on system calls is in force
 * @param userNamespace whether the capabilities hold only inside a user namespace, where perf events ignore them
 */
public record Permissions(int paranoid, long capabilities, boolean seccomp, boolean userNamespace) {
    public static final int NO_PERF_EVENTS = Integer.MIN_VALUE;

    private static final int CAP_IPC_LOCK = 14;
    private static final int CAP_SYS_PTRACE = 19;
    private static final int CAP_SYS_ADMIN = 21;
    private static final int CAP_PERFMON = 38;

    public static Permissions current() {
        String status = KernelFiles.text("/proc/self/status");
        String effective = KernelFiles.field(status, "CapEff");
        String users = KernelFiles.text("/proc/self/uid_map");
        return new Permissions(
                (int) setting("perf_event_paranoid", NO_PERF_EVENTS),
                effective.isEmpty() ? 0 : Long.parseUnsignedLong(effective, 16),
                KernelFiles.field(status, "Seccomp").equals("2"),
                !users.isEmpty() && !users.endsWith(" 4294967295"));
    }

    /** A numeric sysctl under {@code kernel}. */
    public static long setting(String name, long otherwise) {
        return KernelFiles.number("/proc/sys/kernel/" + name, otherwise);
    }

    /** Debian's paranoid level 3 and Ubuntu's 4 yield to nothing less. */
    public boolean isAdministrator() {
        return has(CAP_SYS_ADMIN);
    }

    /** Whether the paranoid levels up to 2 do not apply. */
    public boolean privileged() {
        return has(CAP_PERFMON) || has(CAP_SYS_ADMIN);
    }

    public boolean mayTraceAnyProcess() {
        return has(CAP_SYS_PTRACE);
    }

    public boolean mayLockAnyMemory() {
        return has(CAP_IPC_LOCK) || paranoid == -1;
    }

    private boolean has(int capability) {
        return !userNamespace && (capabilities >>> capability & 1) != 0;
    }
}
