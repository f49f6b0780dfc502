package dev.pugmark.testkit;

import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** One short run of A32 code as an ETMv3 and as a PTM would trace it, with an interrupt, a system call and two threads. */
public final class Etm3Traces {
    /** At 0x1000: nop, nop, svc, blne 0x1018, nop, b 0x1000; and at 0x1018, for the exceptions too: nop, bx lr. */
    public static final String CODE =
            "0000a0e1" + "0000a0e1" + "000000ef" + "0100001b" + "0000a0e1" + "f9ffffea" + "0000a0e1" + "1eff2fe1";

    public static final long ETM_IDR = 0x410cf250;
    public static final long PTM_IDR = 0x411cf312;
    public static final long CCER = 0x344008f2;

    /** Of ETMCR. */
    public static final long CONTEXT_IDS = 0xc000;

    private static final String A_SYNC = "000000000080";
    private static final String THREAD_7 = "21070000";
    private static final String THREAD_300 = "222c0100";
    private static final String EXCEPTION_TO_1018 = "8d90808048";

    private Etm3Traces() {}

    /** The interrupt cancels the second instruction, which has been traced already. */
    public static byte[] etm3() {
        return HexFormat.of()
                .parseHex(A_SYNC + "08" + THREAD_7 + "29" + "00100000" + "88" + EXCEPTION_TO_1018 + "3d" + "8803" + "6e"
                        + THREAD_300 + "88" + EXCEPTION_TO_1018 + "15" + "8807" + "c088");
    }

    public static byte[] ptm() {
        return HexFormat.of()
                .parseHex(A_SYNC + "08" + "00100000" + "29" + THREAD_7 + "7201" + EXCEPTION_TO_1018 + "1d" + "03" + "6e"
                        + THREAD_300 + "7205" + EXCEPTION_TO_1018 + "15" + "07" + "8c");
    }

    /** A recording of one CPU that wrote these packets. */
    public static Recordings recording(long etmcr, long idr, byte[] packets) {
        return EtmRecordings.ofArmv7(new long[] {etmcr, 0x10, CCER, idr})
                .trace(0, 0, EtmPackets.frames(new TreeMap<>(Map.of(0x10, packets)), new Random(1)))
                .records;
    }
}
