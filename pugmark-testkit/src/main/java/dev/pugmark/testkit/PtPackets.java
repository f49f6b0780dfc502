package dev.pugmark.testkit;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** Writes Intel PT packets, from the Intel manual's layouts. It shares no code with the decoder. */
public final class PtPackets {
    public static final int TIP = 0x0d;
    public static final int TIP_PGE = 0x11;
    public static final int TIP_PGD = 0x01;
    public static final int FUP = 0x1d;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    /** Bytes in hex; spaces are ignored. */
    public PtPackets raw(String hex) {
        out.writeBytes(HexFormat.of().parseHex(hex.replace(" ", "")));
        return this;
    }

    public PtPackets number(long value, int size) {
        for (int i = 0; i < size; i++) {
            out.write((int) (value >>> (8 * i)));
        }
        return this;
    }

    public PtPackets psb() {
        return raw("0282".repeat(8));
    }

    public PtPackets psbEnd() {
        return raw("0223");
    }

    /** A whole PSB+ in 64-bit code; an address of 0 means that tracing is off. */
    public PtPackets sync(long address) {
        psb().mode(64);
        return (address == 0 ? this : fup(address)).psbEnd();
    }

    public PtPackets mode(int bits) {
        return raw(bits == 64 ? "9901" : bits == 32 ? "9902" : "9900");
    }

    public PtPackets tsc(long ticks) {
        return raw("19").number(ticks, 7);
    }

    /** One letter a branch, oldest first: T or N. */
    public PtPackets tnt(String branches) {
        return branches.length() > 6 ? longTnt(branches) : number(bitsOf(branches) << 1, 1);
    }

    public PtPackets longTnt(String branches) {
        return raw("02a3").number(bitsOf(branches), 6);
    }

    public PtPackets tip(long address) {
        return address(TIP, 6, address);
    }

    public PtPackets fup(long address) {
        return address(FUP, 6, address);
    }

    public PtPackets enable(long address) {
        return address(TIP_PGE, 6, address);
    }

    /** An address of 0 is left out. */
    public PtPackets disable(long address) {
        return address(TIP_PGD, address == 0 ? 0 : 6, address);
    }

    /** Ends tracing before an instruction. */
    public PtPackets stopAt(long address) {
        return fup(address).disable(0);
    }

    public PtPackets overflow() {
        return raw("02f3");
    }

    /** {@code form} is the IPBytes field. */
    public PtPackets address(int opcode, int form, long address) {
        return number(opcode | form << 5, 1).number(address, form == 6 ? 8 : Math.min(2 * form, 6));
    }

    public int size() {
        return out.size();
    }

    public byte[] toBytes() {
        return out.toByteArray();
    }

    private static long bitsOf(String branches) {
        return Long.parseLong("1" + branches.replace('T', '1').replace('N', '0'), 2);
    }
}
