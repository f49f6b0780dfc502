package dev.pugmark.e2e.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.linux.hotspot.HotSpot;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.ProcessMemory;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.stack.unwind.ManagedFrame;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.stack.unwind.UnwoundStack;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Walks each sample of a {@link JvmCopy}, as the unwinder would ask for it. */
final class JvmWalks implements ManagedFrame {
    private static final Architecture ARCH = Platform.current().architecture();

    private final ByteBuffer stack = ByteBuffer.allocate(JvmCopy.STACK_BYTES).order(ByteOrder.nativeOrder());
    private final long start;
    private long stackPointer;
    private long framePointer;

    private JvmWalks(ProcessMemory memory, long stackPointer, long framePointer) {
        start = stackPointer;
        moveTo(0, stackPointer, framePointer);
        memory.readInto(start, stack);
    }

    /** Returns the notes that a recording would get, as ISO 8859-1. */
    static String run(ProcessMemory.Source source, long libraryBase, Runnable onceOpen) {
        StringBuilder notes = new StringBuilder();
        FrameTable frames = new FrameTable(record -> notes.append(StandardCharsets.ISO_8859_1.decode(record)));
        try (HotSpot jvm = HotSpot.inCopy(source, libraryBase, frames);
                ProcessMemory memory = new ProcessMemory(source)) {
            onceOpen.run();
            for (long at = JvmCopy.SAMPLES;
                    at + 24 < JvmCopy.SAMPLES + JvmCopy.PAGE && memory.word(at) != 0;
                    at += 24) {
                for (boolean isReturnAddress : new boolean[] {true, false}) {
                    jvm.beginSample(System.nanoTime(), System.nanoTime());
                    new JvmWalks(memory, memory.word(at + 8), memory.word(at + 16))
                            .walk(jvm, memory.word(at), isReturnAddress);
                }
            }
        }
        frames.flush();
        assertThat(notes.indexOf("a bug in Pugmark"))
                .as(() -> notes.substring(notes.indexOf("a bug in Pugmark")))
                .isNegative();
        return notes.toString();
    }

    private void walk(HotSpot jvm, long address, boolean isReturnAddress) {
        UnwoundStack out = new UnwoundStack();
        out.add(address, isReturnAddress, UnwindMethod.RUNTIME);
        if (jvm.owns(isReturnAddress ? address - 1 : address)) {
            StackEnd end = jvm.walk(this, out);
            assertThat(end != null || out.size() > 1)
                    .as("a walk gives a reason, or takes a step")
                    .isTrue();
            if (jvm.resume(this, out)) {
                jvm.walk(this, out);
            }
        }
    }

    @Override
    public long stackPointer() {
        return stackPointer;
    }

    /** The other registers get words of the stack, some of which are methods and bytecodes. */
    @Override
    public long register(int register) {
        return register == ARCH.framePointer() ? framePointer : register < 0 ? 0 : stack.getLong(8 * register);
    }

    @Override
    public boolean holds(long address) {
        return address - start >= 0 && address - start <= stack.position() - Long.BYTES;
    }

    @Override
    public boolean isPastCopy(long address) {
        return !holds(address) && address - start > 0 && address - start < 2 << 20;
    }

    @Override
    public long word(long address) {
        return stack.getLong(Math.toIntExact(address - start));
    }

    @Override
    public boolean isNativeReturn(long address) {
        return address > 1L << 32;
    }

    @Override
    public void moveTo(long address, long newStackPointer, long newFramePointer) {
        stackPointer = newStackPointer;
        framePointer = newFramePointer;
    }
}
