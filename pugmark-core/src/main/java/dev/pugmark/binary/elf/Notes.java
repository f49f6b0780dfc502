package dev.pugmark.binary.elf;

import dev.pugmark.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/** Reads ELF notes, from a file or as the kernel shows its own in {@code /sys/kernel/notes}. */
public final class Notes {
    private static final int GNU_BUILD_ID = 3;

    private Notes() {}

    public static @Nullable BuildId buildId(Bytes notes) {
        for (long at = 0; notes.contains(at, 12); ) {
            long nameSize = notes.u32((int) at);
            long valueSize = notes.u32((int) at + 4);
            long valueAt = at + 12 + align(nameSize);
            if (!notes.contains(valueAt, valueSize)) {
                return null;
            }
            if (notes.i32((int) at + 8) == GNU_BUILD_ID
                    && nameSize == 4
                    && valueSize > 0
                    && notes.string(at + 12).equals("GNU")) {
                return BuildId.of(notes.toArray(valueAt, valueSize));
            }
            at = valueAt + align(valueSize);
        }
        return null;
    }

    private static long align(long size) {
        return (size + 3) & ~3L;
    }
}
