package dev.pugmark.linux.open;

/**
 * Where one descriptor counts.
 *
 * @param thread a thread's id, {@link #SELF} or {@link #ANY}
 * @param cpu a CPU's number, or {@link #ANY}
 */
public record Target(int thread, int cpu) {
    public static final int ANY = -1;
    public static final int SELF = 0;
    public static final Target CALLER = new Target(SELF, ANY);

    /** What its ring belongs to: the CPU if it has one, else the thread, which is negative to keep the two apart. */
    public int place() {
        return cpu == ANY ? -1 - thread : cpu;
    }
}
