package dev.pugmark.recording.perfdata;

import java.util.List;

/** The numbers of the header's optional sections. */
public final class Feature {
    public static final int TRACING_DATA = 1;
    public static final int BUILD_ID = 2;
    public static final int HOSTNAME = 3;
    public static final int OSRELEASE = 4;
    public static final int VERSION = 5;
    public static final int ARCH = 6;
    public static final int NRCPUS = 7;
    public static final int CPUDESC = 8;
    public static final int CPUID = 9;
    public static final int TOTAL_MEM = 10;
    public static final int CMDLINE = 11;
    public static final int EVENT_DESC = 12;
    public static final int CPU_TOPOLOGY = 13;
    public static final int NUMA_TOPOLOGY = 14;
    public static final int BRANCH_STACK = 15;
    public static final int PMU_MAPPINGS = 16;
    public static final int GROUP_DESC = 17;
    public static final int AUXTRACE = 18;
    public static final int STAT = 19;
    public static final int SAMPLE_TIME = 21;
    public static final int MEM_TOPOLOGY = 22;
    public static final int CLOCKID = 23;
    public static final int DIR_FORMAT = 24;
    public static final int COMPRESSED = 27;
    public static final int CLOCK_DATA = 29;
    public static final int E_MACHINE = 33;
    public static final int SIMPLEPERF_FILE = 128;
    public static final int SIMPLEPERF_META_INFO = 129;
    public static final int SIMPLEPERF_FILE2 = 132;
    public static final int SIMPLEPERF_INIT_MAP = 134;
    public static final int HIPERF_SYMBOLS = 192;
    public static final int HIPERF_RECORD_TIME = 194;
    /** Ours: a count, then for each file a string with its path, a u64 size and its bytes; none if it was stale. */
    public static final int KEPT_FILES = 240;

    /** Ours, in 0.1.0: a count, then for each binary without a build id its path, its inode and its u64 time of change in ns. */
    public static final int FILE_STATES = 241;

    public static final int LIMIT = 256;

    /** "UNFINISH". Until our recorder has written the sections, this is the offset of the empty table of event types. */
    public static final long UNFINISHED_MARK = 0x4853494e49464e55L;

    private static final List<String> NAMES = List.of(
            "RESERVED",
            "TRACING_DATA",
            "BUILD_ID",
            "HOSTNAME",
            "OSRELEASE",
            "VERSION",
            "ARCH",
            "NRCPUS",
            "CPUDESC",
            "CPUID",
            "TOTAL_MEM",
            "CMDLINE",
            "EVENT_DESC",
            "CPU_TOPOLOGY",
            "NUMA_TOPOLOGY",
            "BRANCH_STACK",
            "PMU_MAPPINGS",
            "GROUP_DESC",
            "AUXTRACE",
            "STAT",
            "CACHE",
            "SAMPLE_TIME",
            "MEM_TOPOLOGY",
            "CLOCKID",
            "DIR_FORMAT",
            "BPF_PROG_INFO",
            "BPF_BTF",
            "COMPRESSED",
            "CPU_PMU_CAPS",
            "CLOCK_DATA",
            "HYBRID_TOPOLOGY",
            "PMU_CAPS",
            "CPU_DOMAIN_INFO",
            "E_MACHINE",
            "CLN_SIZE");

    private Feature() {}

    public static String name(int feature) {
        return feature < NAMES.size() ? NAMES.get(feature) : "FEATURE_" + feature;
    }
}
