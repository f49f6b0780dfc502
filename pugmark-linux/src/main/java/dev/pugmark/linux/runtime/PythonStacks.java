package dev.pugmark.linux.runtime;

import dev.pugmark.stack.unwind.ManagedFrame;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwoundStack;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * CPython's frames are native ones, but each call takes up to a kilobyte of stack. This only lends its memory, so that
 * a stack that is deeper than its copy can be finished.
 */
public final class PythonStacks implements LiveRuntime {
    public static final RuntimeKind KIND = new RuntimeKind() {
        @Override
        public boolean livesIn(String fileName) {
            return fileName.startsWith("python3") || fileName.startsWith("libpython3");
        }

        @Override
        public LiveRuntime open(int pid, FrameTable frames) {
            return new PythonStacks(pid);
        }
    };

    private final int pid;
    private boolean isRefused;

    private PythonStacks(int pid) {
        this.pid = pid;
    }

    @Override
    public boolean hasOwnCode() {
        return false;
    }

    @Override
    public boolean owns(long address) {
        return false;
    }

    @Override
    public StackEnd walk(ManagedFrame frame, UnwoundStack out) {
        throw new IllegalStateException("it owns no code");
    }

    /** It is opened each time, as few samples need it and a build may run thousands of scripts. */
    @Override
    public void readMemory(long address, ByteBuffer target) {
        if (!isRefused) {
            try (ProcessMemory memory = new ProcessMemory(pid)) {
                memory.readInto(address, target);
            } catch (IOException e) {
                isRefused = true;
            }
        }
    }

    @Override
    public void prepare() {}

    @Override
    public void beginSample(long notBefore, long notAfter) {}

    @Override
    public void close() {}
}
