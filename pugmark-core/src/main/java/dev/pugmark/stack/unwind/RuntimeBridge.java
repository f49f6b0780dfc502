package dev.pugmark.stack.unwind;

import dev.pugmark.base.bytes.Bytes;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Shows an unwinder's frame to a managed runtime, and lengthens stack copies from that runtime's memory. */
final class RuntimeBridge implements ManagedFrame {
    /** A thread's usual stack is no larger. */
    private static final int LONGEST_STACK = 2 << 20;
    /** This much of the copy's end must still be in memory as it was. */
    private static final int OVERLAP = 2048;

    private final FrameCursor frame;
    private final StackCopy stack;
    private final Sites sites;
    private @Nullable ByteBuffer longer;
    private CodeMap code = _ -> null;

    RuntimeBridge(FrameCursor frame, StackCopy stack, Sites sites) {
        this.frame = frame;
        this.stack = stack;
        this.sites = sites;
    }

    ManagedFrame in(CodeMap process) {
        code = process;
        return this;
    }

    /** Adds what lies past the copy now. False if the thread has since returned into the copy's outermost frames. */
    boolean lengthen(ManagedRuntime runtime, Bytes record) {
        int size = (int) (stack.end() - stack.start()) & -8;
        int shared = Math.max(0, size - OVERLAP);
        if (size == 0) {
            return false;
        } else if (longer == null) {
            longer = ByteBuffer.allocateDirect(LONGEST_STACK).order(record.order());
        }
        runtime.readMemory(stack.start() + shared, longer.clear().position(shared));
        if (longer.position() <= size) {
            return false;
        }
        for (int at = size - 8; at >= 0; at -= 8) {
            long copied = stack.word(stack.start() + at);
            if (at >= shared && longer.getLong(at) != copied) {
                return false;
            }
            longer.putLong(at, copied);
        }
        int length = longer.position();
        stack.reset(Bytes.of(longer.clear(), record.order(), "a stack", 0), 0, length, stack.start());
        return true;
    }

    @Override
    public long stackPointer() {
        return frame.floor();
    }

    @Override
    public long register(int register) {
        return register >= 0 && frame.knows(register) ? frame.get(register) : 0;
    }

    @Override
    public boolean holds(long address) {
        return stack.holds(address, 8);
    }

    @Override
    public boolean isPastCopy(long address) {
        return address + 8 > stack.end() && address - stack.end() < LONGEST_STACK;
    }

    @Override
    public long word(long address) {
        return stack.word(address);
    }

    @Override
    public boolean isNativeReturn(long address) {
        Site site = sites.at(code, address, true);
        return site.source != Site.Source.UNMAPPED && !site.isGenerated && sites.canBeReturnedTo(site);
    }

    @Override
    public void moveTo(long address, long stackPointer, long framePointer) {
        frame.restart(address, stackPointer, framePointer);
    }
}
