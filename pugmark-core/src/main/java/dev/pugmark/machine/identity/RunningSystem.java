package dev.pugmark.machine.identity;

/** What only a system call can tell. {@code pugmark-linux} provides it; without it, there is less evidence. */
public interface RunningSystem {
    /** The generation of a file's inode; 0 if its file system does not tell. */
    long generationOf(String path);

    /** The present on the clock that perf events use by default; 0 if they may not be opened. */
    long eventClock();
}
