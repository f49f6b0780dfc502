package dev.pugmark.recording.records;

import java.util.List;

/** The {@code type} field of a record's header. */
public final class RecordType {
    public static final int MMAP = 1;
    public static final int LOST = 2;
    public static final int COMM = 3;
    public static final int EXIT = 4;
    public static final int THROTTLE = 5;
    public static final int UNTHROTTLE = 6;
    public static final int FORK = 7;
    public static final int READ = 8;
    public static final int SAMPLE = 9;
    public static final int MMAP2 = 10;
    public static final int AUX = 11;
    public static final int ITRACE_START = 12;
    public static final int LOST_SAMPLES = 13;
    public static final int SWITCH = 14;
    public static final int SWITCH_CPU_WIDE = 15;
    public static final int NAMESPACES = 16;
    public static final int KSYMBOL = 17;
    public static final int BPF_EVENT = 18;
    public static final int CGROUP = 19;
    public static final int TEXT_POKE = 20;
    public static final int AUX_OUTPUT_HW_ID = 21;
    public static final int CALLCHAIN_DEFERRED = 22;

    /** The first type that a tool writes and the kernel does not. These have no sample id. */
    public static final int ATTR = 64;

    public static final int EVENT_TYPE = 65;
    public static final int TRACING_DATA = 66;
    public static final int BUILD_ID = 67;
    public static final int FINISHED_ROUND = 68;
    public static final int ID_INDEX = 69;
    public static final int AUXTRACE_INFO = 70;
    public static final int AUXTRACE = 71;
    public static final int AUXTRACE_ERROR = 72;
    public static final int THREAD_MAP = 73;
    public static final int CPU_MAP = 74;
    public static final int EVENT_UPDATE = 78;
    public static final int TIME_CONV = 79;
    public static final int FEATURE = 80;
    public static final int COMPRESSED = 81;
    public static final int FINISHED_INIT = 82;
    public static final int COMPRESSED2 = 83;

    public static final int SIMPLEPERF_KERNEL_SYMBOL = 32769;
    public static final int SIMPLEPERF_SPLIT = 32772;
    public static final int SIMPLEPERF_SPLIT_END = 32773;
    public static final int SIMPLEPERF_EVENT_ID = 32774;
    public static final int SIMPLEPERF_TRACING_DATA = 32777;
    private static final int SIMPLEPERF_LAST = 32778;

    public static final int HEADER_SIZE = 8;

    private static final List<String> KERNEL_NAMES = List.of(
            "MMAP",
            "LOST",
            "COMM",
            "EXIT",
            "THROTTLE",
            "UNTHROTTLE",
            "FORK",
            "READ",
            "SAMPLE",
            "MMAP2",
            "AUX",
            "ITRACE_START",
            "LOST_SAMPLES",
            "SWITCH",
            "SWITCH_CPU_WIDE",
            "NAMESPACES",
            "KSYMBOL",
            "BPF_EVENT",
            "CGROUP",
            "TEXT_POKE",
            "AUX_OUTPUT_HW_ID",
            "CALLCHAIN_DEFERRED");
    private static final List<String> TOOL_NAMES = List.of(
            "ATTR",
            "EVENT_TYPE",
            "TRACING_DATA",
            "BUILD_ID",
            "FINISHED_ROUND",
            "ID_INDEX",
            "AUXTRACE_INFO",
            "AUXTRACE",
            "AUXTRACE_ERROR",
            "THREAD_MAP",
            "CPU_MAP",
            "STAT_CONFIG",
            "STAT",
            "STAT_ROUND",
            "EVENT_UPDATE",
            "TIME_CONV",
            "FEATURE",
            "COMPRESSED",
            "FINISHED_INIT",
            "COMPRESSED2",
            "BPF_METADATA",
            "SCHEDSTAT_CPU",
            "SCHEDSTAT_DOMAIN");

    private RecordType() {}

    /** True for the known types that the kernel writes. */
    public static boolean isKernel(int type) {
        return type >= MMAP && type <= CALLCHAIN_DEFERRED;
    }

    public static boolean isSimpleperf(int type) {
        return type >= SIMPLEPERF_KERNEL_SYMBOL && type <= SIMPLEPERF_LAST;
    }

    public static boolean isKnown(int type) {
        return isKernel(type) || isTool(type) || isSimpleperf(type);
    }

    /** perf's name for the type, or {@code TYPE_n}. */
    public static String name(int type) {
        if (isKernel(type)) {
            return KERNEL_NAMES.get(type - MMAP);
        }
        return isTool(type) ? TOOL_NAMES.get(type - ATTR) : "TYPE_" + Integer.toUnsignedString(type);
    }

    private static boolean isTool(int type) {
        return type >= ATTR && type < ATTR + TOOL_NAMES.size();
    }
}
