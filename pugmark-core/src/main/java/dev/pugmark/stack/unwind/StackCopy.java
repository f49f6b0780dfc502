package dev.pugmark.stack.unwind;

import dev.pugmark.base.bytes.Bytes;

/** The bytes that were copied from the stack pointer upward. Reusable. */
final class StackCopy {
    private final int wordSize;
    private Bytes bytes = Bytes.EMPTY;
    private int at;
    private int size;
    private long start;

    StackCopy(int wordSize) {
        this.wordSize = wordSize;
    }

    void reset(Bytes record, int stackAt, int stackSize, long stackPointer) {
        bytes = record;
        at = stackAt;
        size = stackSize;
        start = stackPointer;
    }

    void reset(StackCopy other) {
        reset(other.bytes, other.at, other.size, other.start);
    }

    long start() {
        return start;
    }

    long end() {
        return start + size;
    }

    boolean holds(long address, int count) {
        long offset = address - start;
        return offset >= 0 && offset <= size - count;
    }

    long word(long address) {
        int offset = at + (int) (address - start);
        return wordSize == Long.BYTES ? bytes.i64(offset) : bytes.u32(offset);
    }

    long unsigned(long address, int count) {
        return bytes.unsigned(at + (int) (address - start), count);
    }
}
