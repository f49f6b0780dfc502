package dev.pugmark.linux.runtime;

/** A family of runtimes that can be read from outside. */
public interface RuntimeKind {
    /** Whether a process that maps a file of this name runs one. */
    boolean livesIn(String fileName);

    LiveRuntime open(int pid, FrameTable frames);
}
