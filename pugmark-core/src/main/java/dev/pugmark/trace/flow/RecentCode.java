package dev.pugmark.trace.flow;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Remembers the last few answers of a {@link CodeSpace}, for one thread. */
@SuppressWarnings("ReferenceEquality") // A new space only empties the cache.
public final class RecentCode {
    private static final int SIZE = 8;

    private final @Nullable Code[] recent = new Code[SIZE];
    private @Nullable CodeSpace space;

    public void use(CodeSpace newSpace) {
        if (space != newSpace) {
            space = newSpace;
            Arrays.fill(recent, null);
        }
    }

    public Code at(long address) {
        Code last = recent[0];
        return last != null && last.contains(address) ? last : other(address);
    }

    private Code other(long address) {
        int index = 1;
        Code code = recent[index];
        while (code != null && !code.contains(address) && index < SIZE - 1) {
            code = recent[++index];
        }
        if (code == null || !code.contains(address)) {
            code = requireNonNull(space).at(address);
        }
        System.arraycopy(recent, 0, recent, 1, index);
        recent[0] = code;
        return code;
    }
}
