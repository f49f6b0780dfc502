package dev.pugmark.binary.arch;

import dev.pugmark.base.bytes.Bytes;
import java.util.List;

/**
 * The code that a signal handler or a thread's first function returns to. It is known by its instructions, since its
 * tables are often absent or wrong.
 *
 * @param unitSize the size in bytes of each number in {@code code}
 * @param position the offset in the code at which the rule holds
 */
public record Trampoline(int unitSize, List<Integer> code, int position, Rule rule) {
    public int length() {
        return unitSize * code.size();
    }

    /** Whether {@code bytes} start with this code. */
    public boolean matches(Bytes bytes, int at) {
        if (!bytes.contains(at, length())) {
            return false;
        }
        for (int i = 0; i < code.size(); i++) {
            if ((int) bytes.unsigned(at + i * unitSize, unitSize) != code.get(i)) {
                return false;
            }
        }
        return true;
    }
}
