package dev.pugmark.trace.spe;

import static dev.pugmark.recording.records.DataSource.ANY_CACHE;
import static dev.pugmark.recording.records.DataSource.FROM_PEER;
import static dev.pugmark.recording.records.DataSource.IO;
import static dev.pugmark.recording.records.DataSource.L1;
import static dev.pugmark.recording.records.DataSource.L2;
import static dev.pugmark.recording.records.DataSource.L3;
import static dev.pugmark.recording.records.DataSource.LEVEL_UNKNOWN;
import static dev.pugmark.recording.records.DataSource.RAM;
import static dev.pugmark.recording.records.DataSource.REMOTE;
import static dev.pugmark.recording.records.DataSource.SNOOP_HIT;
import static dev.pugmark.recording.records.DataSource.SNOOP_MODIFIED;
import static dev.pugmark.recording.records.DataSource.SNOOP_NONE;
import static dev.pugmark.recording.records.DataSource.SNOOP_UNKNOWN;

import dev.pugmark.recording.records.DataSource;
import java.util.Map;

/** The values of the data source packet, which each designer of cores chooses, as {@link DataSource} words. */
record SourceList(Map<Integer, Long> meanings) {
    static final long UNKNOWN = LEVEL_UNKNOWN | SNOOP_UNKNOWN;
    static final SourceList NONE = new SourceList(Map.of());

    private static final long OWN_L1 = hit(L1) | SNOOP_NONE;
    private static final long OWN_L2 = hit(L2) | SNOOP_NONE;
    private static final long PEER_CORE = hit(L2) | FROM_PEER;
    private static final long PEER_CLUSTER = hit(L3) | FROM_PEER;
    private static final long SHARED_CACHE = hit(L3) | SNOOP_HIT;
    private static final long OTHER_CHIP = LEVEL_UNKNOWN | REMOTE | FROM_PEER;
    private static final long OTHER_CHIPS_CACHE = DataSource.level(ANY_CACHE) | REMOTE | FROM_PEER;
    private static final long MEMORY = hit(RAM) | SNOOP_NONE;

    private static final SourceList ARM = new SourceList(Map.of(
            0,
            OWN_L1,
            8,
            OWN_L2,
            9,
            PEER_CORE,
            10,
            PEER_CLUSTER,
            11,
            SHARED_CACHE,
            12,
            PEER_CLUSTER,
            13,
            OTHER_CHIP,
            14,
            MEMORY));
    private static final SourceList AMPERE =
            new SourceList(Map.of(0, PEER_CORE, 3, SHARED_CACHE, 5, OTHER_CHIP, 7, MEMORY, 8, OWN_L1, 9, OWN_L2));
    private static final SourceList HISILICON = new SourceList(Map.ofEntries(
            Map.entry(0, PEER_CORE),
            Map.entry(1, PEER_CORE | SNOOP_MODIFIED),
            Map.entry(2, SHARED_CACHE),
            Map.entry(3, hit(L3) | SNOOP_MODIFIED),
            Map.entry(4, PEER_CLUSTER),
            Map.entry(5, PEER_CLUSTER | SNOOP_MODIFIED),
            Map.entry(6, OTHER_CHIPS_CACHE),
            Map.entry(7, OTHER_CHIPS_CACHE | SNOOP_MODIFIED),
            Map.entry(8, MEMORY),
            Map.entry(9, hit(RAM) | REMOTE),
            Map.entry(13, hit(IO) | SNOOP_NONE),
            Map.entry(16, OWN_L2),
            Map.entry(17, hit(L2) | SNOOP_MODIFIED),
            Map.entry(18, OWN_L1)));

    /** By the implementer and the part number in a MIDR. */
    static SourceList of(long midr) {
        return switch ((int) midr & 0xff00fff0) {
            case 0x4e000100 -> ARM; // NVIDIA's Olympus
            case 0xc000ac40 -> AMPERE;
            case 0x4800d060 -> HISILICON;
            default -> (midr >>> 24 & 0xff) == 0x41 ? ARM : NONE;
        };
    }

    /** 0 if the value is not in the list. */
    long meaningOf(long source) {
        return meanings.getOrDefault((int) source, 0L);
    }

    private static long hit(int level) {
        return DataSource.level(level, true);
    }
}
