package dev.pugmark.binary.dwarf;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A real function, or one inlined copy of a function. */
final class Scope {
    /** Null for a real function. */
    final @Nullable Scope caller;

    final int callFile;
    final int callLine;
    private final int entryOffset;
    /** Set without a lock: every thread finds the same. */
    private @Nullable String name;

    private @Nullable String qualifiedName;

    private int firstLine = -1;
    private int callDiscriminator = -1;

    Scope(int entryOffset, @Nullable Scope caller, int callFile, int callLine) {
        this.entryOffset = entryOffset;
        this.caller = caller;
        this.callFile = callFile;
        this.callLine = callLine;
    }

    /** The linkage name if this entry or one that it refers to has any, else the first plain name. */
    @Nullable
    String name(Unit home) {
        String known = name;
        if (known == null) {
            known = new Die(home, entryOffset).symbolName();
            name = known;
        }
        return known;
    }

    /** As {@link #name}, but a plain name gets its scope and parameters, or else its place. */
    @Nullable
    String qualifiedName(Unit home, Supplier<FirstLines> lines) {
        String known = qualifiedName;
        if (known == null) {
            known = QualifiedName.of(
                    new Die(home, entryOffset), () -> lines.get().of(this));
            qualifiedName = known;
        }
        return known;
    }

    /** The line at which the function is declared; 0 if that is not told. */
    int firstLine(Unit home) {
        if (firstLine < 0) {
            firstLine = new Die(home, entryOffset)
                    .origins().stream()
                            .filter(die -> die.values.has(Attribute.DECL_LINE))
                            .mapToInt(die -> (int) die.values.value(Attribute.DECL_LINE))
                            .findFirst()
                            .orElse(0);
        }
        return firstLine;
    }

    int callDiscriminator(Unit home) {
        if (callDiscriminator == -1) {
            callDiscriminator = (int) new Die(home, entryOffset).values.value(Attribute.DISCRIMINATOR);
        }
        return callDiscriminator;
    }

    /** The same for all copies of a function. */
    int declarationOffset(Unit home) {
        return new Die(home, entryOffset).origins().getLast().offset;
    }
}
