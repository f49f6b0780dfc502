package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.Arrays;
import java.util.BitSet;

/**
 * What refers to the functions of one x86-64 binary. It goes by bytes, not instructions: other bytes hardly ever look
 * like a reference to exactly a function's start.
 */
public final class References {
    /** Segments may lie apart, but a header that claims gigabytes must not size the sets. */
    private static final long WIDEST_GAPS = 64 << 20;

    private final long base;
    private final long size;
    /** Each direct call: its target in the upper half and its end in the lower, both from {@link #base}. Sorted. */
    private final long[] calls;
    /** The places that are jumped to, or whose address is taken, exported or stored. */
    private final BitSet others = new BitSet();

    /** The places that are called, or whose address is taken or stored: functions, but for a few labels. */
    private final BitSet entries = new BitSet();

    References(ElfFile elf) {
        long first = Long.MAX_VALUE;
        long last = 0;
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD && segment.isExecutable()) {
                first = Math.min(first, segment.address());
                last = Math.max(last, segment.address() + segment.fileSize());
            }
        }
        base = first;
        size = Math.clamp(last - first, 0, Math.min(elf.file().size() + WIDEST_GAPS, Integer.MAX_VALUE));
        LongArrayList found = new LongArrayList();
        for (Segment segment : elf.segments()) {
            Bytes content = segment.type() == Segment.LOAD ? elf.content(segment) : Bytes.EMPTY;
            for (int at = (int) (-segment.address() & 7); at <= content.length() - Long.BYTES; at += Long.BYTES) {
                mark(content.i64(at));
                markEntry(content.i64(at));
            }
            if (segment.isExecutable()) {
                scanCode(content, segment.address(), elf.type() == ElfFile.EXECUTABLE, found);
            }
        }
        calls = found.toLongArray();
        Arrays.sort(calls);
    }

    /** The addresses after all direct calls of a function. */
    public LongList returnsFrom(long function) {
        LongList returns = new LongArrayList();
        for (int i = firstCallOf(function); isCallOf(i, function); i++) {
            returns.add(base + (int) calls[i]);
        }
        return returns;
    }

    /** The nearest likely start of a function at or before an address; -1 if there is none. */
    long entryBefore(long address) {
        int found = isCode(address) ? entries.previousSetBit((int) (address - base)) : -1;
        return found < 0 ? -1 : base + found;
    }

    /** Whether direct calls are the only way into a function. */
    public boolean isOnlyCalledByName(long function) {
        return isCallOf(firstCallOf(function), function) && !others.get((int) (function - base));
    }

    private int firstCallOf(long function) {
        // No call ends at the base, so the key itself is never found.
        return -Arrays.binarySearch(calls, (function - base) << 32) - 1;
    }

    private boolean isCallOf(int index, long function) {
        return index < calls.length && calls[index] >> 32 == function - base;
    }

    private void scanCode(Bytes code, long address, boolean hasFixedAddress, LongList found) {
        for (int at = 0, before = 0; at < code.length() - Integer.BYTES; at++) {
            int opcode = code.u8(at);
            long end = address + at + 1 + Integer.BYTES;
            int operand = code.i32(at + 1);
            boolean isLongBranch = before == 0x0f && (opcode & 0xf0) == 0x80;
            boolean isRelativeLea = before == 0x8d && (opcode & 0xc7) == 0x05;
            if (opcode == 0xe8 || isRelativeLea) {
                markEntry(end + operand);
            } else if (hasFixedAddress && (opcode >> 3 == 0xb8 >> 3 || before == 0xc7)) { // mov immediate
                markEntry(operand);
            }
            if (opcode == 0xe8 && isCode(end) && isCode(end + operand)) {
                found.add((end + operand - base) << 32 | (end - base));
            } else if (opcode == 0xe9 || isLongBranch || isRelativeLea) {
                mark(end + operand);
            } else if (opcode == 0xeb || (opcode & 0xf0) == 0x70) {
                mark(address + at + 2 + (byte) operand);
            }
            if (hasFixedAddress) {
                mark(operand);
            }
            before = opcode;
        }
    }

    private boolean isCode(long address) {
        return Long.compareUnsigned(address - base, size) < 0;
    }

    private void markEntry(long address) {
        if (isCode(address)) {
            entries.set((int) (address - base));
        }
    }

    private void mark(long address) {
        if (isCode(address)) {
            others.set((int) (address - base));
        }
    }
}
