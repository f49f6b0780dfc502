package dev.pugmark.trace.samples;

import dev.pugmark.machine.state.Task;

/** Samples on their way to a worker. Reusable. */
public final class SampleBuffer {
    /** It never holds more: a source stops at {@link #isFull}, and one block gives fewer than the difference. */
    public static final int CAPACITY = 1024;

    private static final int FULL = CAPACITY - 256;
    private static final int MAX_FRAMES = 1 << 15;

    private final TraceSample[] samples = new TraceSample[CAPACITY];
    private int size;
    private int frames;

    public int size() {
        return size;
    }

    public TraceSample get(int index) {
        return samples[index];
    }

    public void clear() {
        size = 0;
        frames = 0;
    }

    boolean isFull() {
        return size >= FULL || frames >= MAX_FRAMES;
    }

    void countFrames(int count) {
        frames += count;
    }

    TraceSample add(TraceSample.Kind kind, Task task, int cpu, long time, long ip) {
        TraceSample sample = samples[size];
        if (sample == null) {
            sample = new TraceSample();
            samples[size] = sample;
        }
        size++;
        sample.reset(kind, task, cpu, time, ip);
        return sample;
    }
}
