package dev.pugmark.trace.spe;

import dev.pugmark.recording.records.BranchFlags;
import dev.pugmark.recording.records.DataSource;

/** What SPE says of one operation: the packets up to a timestamp or an END. */
final class SpeRecord {
    // Bits of the events packet.
    private static final int TLB_ACCESS = 4;
    private static final int TLB_WALK = 5;
    private static final int NOT_TAKEN = 6;
    private static final int MISPREDICTED = 7;
    private static final int REMOTE = 10;
    private static final int MODIFIED = 21;
    private static final int RECENTLY_FETCHED = 22;
    private static final int SNOOPED = 23;
    /** For an access to L1, L2 and the last level. The bit for a miss is the next one. */
    private static final int[] CACHES = {2, 19, 8};

    private static final int INSTRUCTION_SIZE = 4;

    long pc;
    int exceptionLevel;
    long address;
    long physicalAddress;
    long totalLatency;
    boolean isBranch;
    /** Where a branch went, and where the last taken branch before this operation did; 0 if that is not told. */
    long target;

    long previousTarget;
    long timestamp;
    /** The thread, if the kernel keeps it in CONTEXTIDR; else -1. */
    int context = -1;

    private boolean isMemory;
    private boolean isStore;
    private long events;
    private long source = -1;

    void take(SpePacket packet) {
        switch (packet.kind) {
            case TIMESTAMP -> timestamp = packet.payload;
            case ADDRESS -> takeAddress(packet.index, packet.payload);
            case COUNTER -> totalLatency = packet.index == 0 ? packet.payload : totalLatency;
            case CONTEXT -> context = (int) packet.payload;
            case OPERATION -> {
                isMemory = packet.index == SpePacket.LOAD_OR_STORE;
                isStore = (packet.payload & 1) != 0;
                isBranch = packet.index == SpePacket.BRANCH;
            }
            case EVENTS -> events = packet.payload;
            case DATA_SOURCE -> source = packet.payload;
            default -> {}
        }
    }

    /** Its latency is that of the branch alone, so the field for the cycles of a block stays empty. */
    long branchFlags() {
        return (happened(MISPREDICTED) ? BranchFlags.MISPREDICTED : BranchFlags.PREDICTED)
                | (happened(NOT_TAKEN) ? BranchFlags.NOT_TAKEN : 0);
    }

    /** Of a branch that was not taken, the next instruction. */
    long branchTarget() {
        return happened(NOT_TAKEN) ? pc + INSTRUCTION_SIZE : target;
    }

    /** What the data source packet leaves open is taken from the events. */
    long dataSource(SourceList sources) {
        if (!isMemory) {
            return DataSource.NO_ACCESS;
        }
        // The cores that have a list say nothing of where a store went.
        long listed = sources.meanings().isEmpty() ? 0 : isStore ? SourceList.UNKNOWN : sources.meaningOf(source);
        long word = listed != 0 ? listed : isStore ? storeLevel() : loadLevel();
        if (!DataSource.hasSnoop(word)) {
            word |= !happened(SNOOPED)
                    ? DataSource.SNOOP_UNKNOWN
                    : happened(MODIFIED) ? DataSource.SNOOP_MODIFIED : DataSource.SNOOP_HIT;
        }
        return word
                | (isStore ? DataSource.STORE : DataSource.LOAD)
                | (happened(REMOTE) ? DataSource.REMOTE : 0)
                | (happened(TLB_ACCESS) || happened(TLB_WALK) ? DataSource.tlb(happened(TLB_WALK)) : 0);
    }

    /** The nearest cache that had the data, or else the farthest that had not. */
    private long loadLevel() {
        for (int cache = 0; cache < CACHES.length; cache++) {
            if (happened(CACHES[cache]) && !happened(CACHES[cache] + 1)) {
                return DataSource.level(DataSource.L1 + cache, true);
            } else if (cache == 0 && happened(RECENTLY_FETCHED)) {
                return DataSource.level(DataSource.FILL_BUFFER, true);
            }
        }
        return storeLevel();
    }

    /** The farthest cache that was asked. */
    private long storeLevel() {
        for (int cache = CACHES.length - 1; cache >= 0; cache--) {
            if (happened(CACHES[cache]) || happened(CACHES[cache] + 1)) {
                return DataSource.level(DataSource.L1 + cache, !happened(CACHES[cache] + 1));
            }
        }
        return DataSource.LEVEL_UNKNOWN;
    }

    private static long codeAddress(long payload) {
        long low = payload & SpePacket.ADDRESS_MASK;
        long level = payload >>> 61 & 3;
        return payload < 0 && low != 0 && (level == 1 || level == 2) ? low | ~SpePacket.ADDRESS_MASK : low;
    }

    private boolean happened(int event) {
        return (events >>> event & 1) != 0;
    }

    /** An address has 56 bits. The top byte holds the exception level or a tag, so the kernel's ones must be put back. */
    private void takeAddress(int index, long payload) {
        long low = payload & SpePacket.ADDRESS_MASK;
        switch (index) {
            case SpePacket.PC -> {
                exceptionLevel = (int) (payload >>> 61 & 3);
                pc = codeAddress(payload);
            }
            case SpePacket.TARGET -> target = codeAddress(payload);
            case SpePacket.PREVIOUS_TARGET -> previousTarget = codeAddress(payload);
            case SpePacket.DATA_VIRTUAL -> address = low >>> 52 == 0xf ? low | ~SpePacket.ADDRESS_MASK : low;
            case SpePacket.DATA_PHYSICAL -> physicalAddress = low;
            default -> {}
        }
    }
}
