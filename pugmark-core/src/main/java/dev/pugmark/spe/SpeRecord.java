package dev.pugmark.spe;

import dev.pugmark.records.DataSource;

/** What SPE says of one operation: the packets up to a timestamp or an END. */
final class SpeRecord {
    long pc;
    int exceptionLevel;
    long address;
    long physicalAddress;
    long totalLatency;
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
            }
            case EVENTS -> events = packet.payload;
            case DATA_SOURCE -> source = packet.payload;
            default -> {}
        }
    }

    /** The values of the data source packet are the core's own; {@code armDesigned} cores share one list. */
    long dataSource(boolean armDesigned) {
        if (!isMemory) {
            return DataSource.NO_ACCESS;
        }
        long where = armDesigned && !isStore && source >= 0 ? fromArmsList() : 0;
        return (isStore ? DataSource.STORE : DataSource.LOAD)
                | (where != 0 ? where : fromEvents())
                | (happened(4) ? DataSource.tlb(happened(5)) : 0);
    }

    private long fromArmsList() {
        return switch ((int) source) {
            case 0 -> DataSource.level(DataSource.L1, true);
            case 8 -> DataSource.level(DataSource.L2, true);
            case 9 -> DataSource.level(DataSource.L2, true) | DataSource.FROM_PEER;
            case 10, 12 -> DataSource.level(DataSource.L3, true) | DataSource.FROM_PEER;
            case 11 -> DataSource.level(DataSource.L3, true);
            case 13 -> DataSource.level(DataSource.ANY_CACHE, true) | DataSource.REMOTE | DataSource.FROM_PEER;
            case 14 -> DataSource.level(DataSource.RAM, true);
            default -> 0;
        };
    }

    private long fromEvents() {
        long remote = happened(10) ? DataSource.REMOTE : 0;
        if (happened(8) || happened(9)) {
            return DataSource.level(DataSource.L3, !happened(9)) | remote;
        }
        return (happened(2) || happened(3) ? DataSource.level(DataSource.L1, !happened(3)) : 0) | remote;
    }

    private boolean happened(int event) {
        return (events >>> event & 1) != 0;
    }

    /** An address has 56 bits. The top byte holds the exception level or a tag, so the kernel's ones must be put back. */
    private void takeAddress(int index, long payload) {
        long low = payload & SpePacket.ADDRESS_MASK;
        if (index == SpePacket.PC) {
            exceptionLevel = (int) (payload >>> 61 & 3);
            pc = payload < 0 && (exceptionLevel == 1 || exceptionLevel == 2) ? low | ~SpePacket.ADDRESS_MASK : low;
        } else if (index == SpePacket.DATA_VIRTUAL) {
            address = low >>> 52 == 0xf ? low | ~SpePacket.ADDRESS_MASK : low;
        } else if (index == SpePacket.DATA_PHYSICAL) {
            physicalAddress = low;
        }
    }
}
