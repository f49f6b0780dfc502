package dev.pugmark.linux.timer;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;

/**
 * What is read from a stopped thread.
 *
 * @param chain its address, and the return addresses that its frame pointers lead to
 * @param stack a copy from its stack pointer up
 */
@SuppressWarnings("ArrayRecordComponent")
record Snapshot(StoppedCpu cpu, long[] registers, long[] chain, MemorySegment stack) {
    private static final int USUAL_DEPTH = 127;

    /** {@code space} takes the copy. */
    static Snapshot take(Tracer tracer, StoppedCpu cpu, long[] registers, EventAttr attr, MemorySegment space) {
        boolean wantsChain = attr.samples(SampleType.CALLCHAIN) && !attr.is(AttrField.EXCLUDE_CALLCHAIN_USER);
        long size = Math.max(attr.get(AttrField.SAMPLE_STACK_USER), wantsChain ? 4096 : 0);
        long bottom = registers[cpu.stackPointer];
        MemorySegment stack = space.asSlice(0, size == 0 ? 0 : tracer.read(bottom, space.asSlice(0, size)) & -8);
        int depth = (int) attr.get(AttrField.SAMPLE_MAX_STACK);
        long[] chain = new long[!wantsChain ? 0 : depth == 0 ? USUAL_DEPTH : Math.min(depth, 1024)];
        LongUnaryOperator word = address -> Long.compareUnsigned(address - bottom, stack.byteSize()) < 0
                ? stack.get(ValueLayout.JAVA_LONG_UNALIGNED, Math.min(address - bottom, stack.byteSize() - 8))
                : tracer.word(address);
        int length = 0;
        long address = registers[cpu.programCounter];
        long frame = registers[cpu.framePointer];
        for (long below = bottom - 1; length < chain.length && address != 0; ) {
            chain[length++] = address;
            address = frame > below && (frame & 7) == 0 ? cpu.returnAddress(word.applyAsLong(frame + 8)) : 0;
            below = frame;
            frame = address == 0 ? 0 : word.applyAsLong(frame);
        }
        return new Snapshot(cpu, registers, Arrays.copyOf(chain, length), stack);
    }

    long address() {
        return registers[cpu.programCounter];
    }

    long register(int perfNumber) {
        return registers[cpu.wordOf(perfNumber)];
    }
}
