package dev.pugmark.recording.records;

import java.nio.ByteOrder;

/** The fields of {@code perf_event_attr}: the one table of its layout, in the order that perf prints them. */
public enum AttrField {
    TYPE(0, 4),
    SIZE(4, 4),
    CONFIG(8, 8),
    /** The period, or with {@link #FREQ} the frequency. */
    SAMPLE_PERIOD(16, 8),
    SAMPLE_TYPE(24, 8),
    READ_FORMAT(32, 8),
    DISABLED(0),
    INHERIT(1),
    PINNED(2),
    EXCLUSIVE(3),
    EXCLUDE_USER(4),
    EXCLUDE_KERNEL(5),
    EXCLUDE_HV(6),
    EXCLUDE_IDLE(7),
    MMAP(8),
    COMM(9),
    FREQ(10),
    INHERIT_STAT(11),
    ENABLE_ON_EXEC(12),
    TASK(13),
    WATERMARK(14),
    PRECISE_IP(40, 8, 15, 2),
    MMAP_DATA(17),
    SAMPLE_ID_ALL(18),
    EXCLUDE_HOST(19),
    EXCLUDE_GUEST(20),
    EXCLUDE_CALLCHAIN_KERNEL(21),
    EXCLUDE_CALLCHAIN_USER(22),
    MMAP2(23),
    COMM_EXEC(24),
    USE_CLOCKID(25),
    CONTEXT_SWITCH(26),
    WRITE_BACKWARD(27),
    NAMESPACES(28),
    KSYMBOL(29),
    BPF_EVENT(30),
    AUX_OUTPUT(31),
    CGROUP(32),
    TEXT_POKE(33),
    BUILD_ID(34),
    INHERIT_THREAD(35),
    REMOVE_ON_EXEC(36),
    SIGTRAP(37),
    DEFER_CALLCHAIN(38),
    DEFER_OUTPUT(39),
    /** Events, or with {@link #WATERMARK} bytes. */
    WAKEUP_EVENTS(48, 4),
    BP_TYPE(52, 4),
    CONFIG1(56, 8),
    CONFIG2(64, 8),
    BRANCH_SAMPLE_TYPE(72, 8),
    SAMPLE_REGS_USER(80, 8),
    SAMPLE_STACK_USER(88, 4),
    CLOCKID(92, 4),
    SAMPLE_REGS_INTR(96, 8),
    AUX_WATERMARK(104, 4),
    SAMPLE_MAX_STACK(108, 2),
    AUX_SAMPLE_SIZE(112, 4),
    AUX_START_PAUSED(116, 4, 0, 1),
    AUX_PAUSE(116, 4, 1, 1),
    AUX_RESUME(116, 4, 2, 1),
    SIG_DATA(120, 8),
    CONFIG3(128, 8),
    CONFIG4(136, 8);

    final int offset;
    final int size;
    private final int firstBit;
    private final int bits;

    AttrField(int flagBit) {
        this(40, 8, flagBit, 1);
    }

    AttrField(int offset, int size) {
        this(offset, size, 0, size * 8);
    }

    AttrField(int offset, int size, int firstBit, int bits) {
        this.offset = offset;
        this.size = size;
        this.firstBit = firstBit;
        this.bits = bits;
    }

    long mask() {
        return -1L >>> (64 - bits);
    }

    /** C compilers fill bit fields from the top of the word on big-endian machines. */
    int shift(ByteOrder order) {
        return order == ByteOrder.LITTLE_ENDIAN ? firstBit : size * 8 - firstBit - bits;
    }
}
