package dev.pugmark.trace.patch;

import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The bytes of a site while they are rewritten. Addresses are link addresses. */
public final class SiteText {
    static final int CALL = 0xe8;
    static final int JUMP = 0xe9;
    static final int SHORT_JUMP = 0xeb;
    static final int NOP = 0x90;
    static final int TRAP = 0xcc;
    static final int RETURN = 0xc3;

    private final long start;
    private final byte[] bytes;
    private @Nullable BitSet unknown;

    SiteText(long start, byte[] bytes) {
        this.start = start;
        this.bytes = bytes;
    }

    public byte[] bytes() {
        return bytes;
    }

    /** Whether no table gives the byte, which is then part of an operand. */
    public boolean isUnknown(int index) {
        return unknown != null && unknown.get(index);
    }

    void markUnknown(long address, int length) {
        unknown = unknown == null ? new BitSet() : unknown;
        unknown.set((int) (address - start), (int) (address - start) + length);
    }

    int get(long address) {
        return bytes[(int) (address - start)] & 0xff;
    }

    byte[] get(long address, int length) {
        return Arrays.copyOfRange(bytes, (int) (address - start), (int) (address - start) + length);
    }

    /** Each method that writes returns the address after what it wrote. */
    long put(long address, int value) {
        bytes[(int) (address - start)] = (byte) value;
        return address + 1;
    }

    long put(long address, byte[] values) {
        System.arraycopy(values, 0, bytes, (int) (address - start), values.length);
        return address + values.length;
    }

    void fill(long from, long to, int value) {
        Arrays.fill(bytes, (int) (from - start), (int) (to - start), (byte) value);
    }

    /** An opcode and the 32-bit distance to a target. */
    long branch(long address, int opcode, long target) {
        put(address, opcode);
        for (int i = 0; i < 4; i++) {
            put(address + 1 + i, (int) (target - address - 5) >> (8 * i));
        }
        return address + 5;
    }
}
