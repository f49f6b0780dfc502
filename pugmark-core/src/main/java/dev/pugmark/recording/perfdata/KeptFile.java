package dev.pugmark.recording.perfdata;

/** The paths under which our recorder keeps the state of the kernel in a recording's header. */
public final class KeptFile {
    /** The code alone, as a compressed core file. */
    public static final String KCORE = "/proc/kcore";

    /** Compressed. */
    public static final String KALLSYMS = "/proc/kallsyms";

    public static final String BOOT_OPTIONS = "/proc/cmdline";

    /** The part about the first CPU. */
    public static final String CPU_INFO = "/proc/cpuinfo";

    /** A line for each file of the folder: its name, a colon and its text. */
    public static final String MITIGATIONS = "/sys/devices/system/cpu/vulnerabilities";

    private KeptFile() {}
}
