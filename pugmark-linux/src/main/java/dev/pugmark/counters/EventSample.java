package dev.pugmark.counters;

import java.util.List;
import java.util.OptionalLong;

/** One sample from a {@link Sampler}. Immutable. */
public final class EventSample {
    private final int pid;
    private final int tid;
    private final int cpu;
    private final long time;
    private final long period;
    private final long ip;
    private final OptionalLong dataAddress;
    private final OptionalLong physicalAddress;
    private final List<Long> callchain;

    EventSample(
            int pid,
            int tid,
            int cpu,
            long time,
            long period,
            long ip,
            OptionalLong dataAddress,
            OptionalLong physicalAddress,
            List<Long> callchain) {
        this.pid = pid;
        this.tid = tid;
        this.cpu = cpu;
        this.time = time;
        this.period = period;
        this.ip = ip;
        this.dataAddress = dataAddress;
        this.physicalAddress = physicalAddress;
        this.callchain = callchain;
    }

    /** {@return the process} */
    public int pid() {
        return pid;
    }

    /** {@return the thread} */
    public int tid() {
        return tid;
    }

    /** {@return the CPU that it ran on} */
    public int cpu() {
        return cpu;
    }

    /** {@return when it was taken, on {@link System#nanoTime}'s clock} */
    public long time() {
        return time;
    }

    /** {@return the number of events that it stands for} */
    public long period() {
        return period;
    }

    /** {@return the sampled instruction pointer} */
    public long ip() {
        return ip;
    }

    /** {@return the virtual address accessed; empty unless asked for and known} */
    public OptionalLong dataAddress() {
        return dataAddress;
    }

    /** {@return the physical address accessed; empty unless asked for and a page was mapped there} */
    public OptionalLong physicalAddress() {
        return physicalAddress;
    }

    /** {@return addresses from the sampled instruction outwards, by frame pointer; empty unless asked for} */
    public List<Long> callchain() {
        return callchain;
    }

    @Override
    public String toString() {
        return pid + "/" + tid + " cpu " + cpu + " time " + time + " period " + period + " ip 0x"
                + Long.toHexString(ip);
    }
}
