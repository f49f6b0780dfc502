package dev.pugmark.trace.samples;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Owner;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** One sample that is made from a trace. Reused. */
public final class TraceSample {
    private static final int KEPT_FRAMES = 256;
    private static final Block[] NO_BLOCKS = {};

    /** What it stands for, with the name of its event. */
    public enum Kind {
        INSTRUCTION("instructions"),
        BRANCH("branches"),
        TRANSACTION("transactions"),
        WRITE("ptwrite"),
        FREQUENCY("cbr"),
        WAIT("mwait"),
        POWER_ENTRY("pwre"),
        EXECUTION_STOP("exstop"),
        POWER_EXIT("pwrx"),
        CONTROL_FLOW("evt"),
        ERROR("errors");

        private final String label;

        Kind(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }
    }

    public Kind kind = Kind.INSTRUCTION;
    public Task task = Owner.NOBODY;
    public int cpu;
    public long time;
    public long ip;
    /** Where a branch went; 0 if that is not known. */
    public long target;

    public long period;
    /** Whether it stands for {@link #period} samples, which were added up. */
    public boolean isSum;

    /** For a sum, which of the {@link Parts} it lies in; else 0. */
    public int part;

    public BranchFlag flag = BranchFlag.NONE;
    public boolean endsTrace;
    public boolean isInTransaction;
    /** The block with the instruction at {@link #ip}, if one ran there. */
    public @Nullable Block block;
    /** The words of an event or an error. */
    public @Nullable String text;

    /** Since the last sample of this kind that had them; 0 where the cycles are not known. */
    public long cycles;

    public long instructions;
    public int callDepth;

    /** If not empty, it stands for the branches that these blocks took, which share its thread and time. */
    public Block[] runBlocks = NO_BLOCKS;

    public long[] runTargets = {};

    /** The callers, innermost first. */
    public int callerCount;

    public Location[] callSites = {};
    /** From the call to its return address; 0 for an interrupted instruction. */
    public byte[] callLengths = {};

    public long[] returnAddresses = {};
    public boolean hasLostCallers;

    /** The last branches, newest first, as the kernel lays them out. */
    public int branchCount;

    public Bytes branches = Bytes.EMPTY;
    private @Nullable ByteBuffer branchMemory;

    void reset(Kind newKind, Task newTask, int newCpu, long newTime, long newIp) {
        kind = newKind;
        task = newTask;
        cpu = newCpu;
        time = newTime;
        ip = newIp;
        target = 0;
        period = 1;
        isSum = false;
        part = 0;
        flag = BranchFlag.NONE;
        endsTrace = false;
        isInTransaction = false;
        block = null;
        text = null;
        cycles = 0;
        runBlocks = NO_BLOCKS;
        callerCount = 0;
        hasLostCallers = false;
        branchCount = 0;
    }

    /** Becomes one branch of its run. */
    public void moveInRun(int index) {
        Block branch = runBlocks[index];
        block = branch;
        ip = branch.last;
        target = runTargets[index];
        flag = BranchFlag.of(branch);
    }

    void reserveCallers(int count) {
        if (count > callSites.length || callSites.length > Math.max(count, KEPT_FRAMES)) {
            callSites = new Location[count];
            callLengths = new byte[count];
            returnAddresses = new long[count];
        }
    }

    void addCaller(Location site, long siteAddress, long returnAddress) {
        callSites[callerCount] = site;
        callLengths[callerCount] = (byte) (returnAddress - siteAddress);
        returnAddresses[callerCount++] = returnAddress;
    }

    void addBranch(long from, long to, int capacity) {
        if (branchMemory == null) {
            branchMemory = ByteBuffer.allocateDirect(capacity * SampleReader.BRANCH_SIZE)
                    .order(ByteOrder.LITTLE_ENDIAN);
            branches = Bytes.of(branchMemory, ByteOrder.LITTLE_ENDIAN, "branches", 0);
        }
        int at = branchCount++ * SampleReader.BRANCH_SIZE;
        branchMemory.putLong(at, from).putLong(at + 8, to);
    }

    /** The machine code at {@link #ip}; empty if none ran there. */
    public byte[] instruction() {
        return block == null ? new byte[0] : block.bytesAt(ip, block.length(block.indexOf(ip)));
    }
}
