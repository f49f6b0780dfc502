package dev.pugmark.machine.state;

import dev.pugmark.machine.image.GeneratedCode;
import dev.pugmark.machine.image.Image;
import org.jspecify.annotations.Nullable;

/**
 * The addresses {@code [start, end)}, holding an image from {@code offset} on.
 *
 * @param generated set where the memory is anonymous, and code in it was made at run time
 * @param program which of the programs that the process ran, counted by exec, made the mapping
 */
public record Mapping(
        long start,
        long end,
        long offset,
        Image image,
        boolean executable,
        @Nullable GeneratedCode generated,
        int program) {
    public boolean contains(long address) {
        return Long.compareUnsigned(address - start, end - start) < 0;
    }

    public long offsetOf(long address) {
        return address - start + offset;
    }

    Mapping narrowed(long from, long to) {
        return new Mapping(from, to, offsetOf(from), image, executable, generated, program);
    }
}
