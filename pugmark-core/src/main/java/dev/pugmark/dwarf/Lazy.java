package dev.pugmark.dwarf;

import dev.pugmark.bytes.DamagedInputException;
import java.lang.ref.SoftReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that is parsed on first use. Damage is remembered too, so that it is not paid for again. */
final class Lazy<T> {
    private final Supplier<T> parser;
    private final boolean keep;
    private volatile @Nullable T kept;
    private volatile @Nullable SoftReference<T> droppable;
    private @Nullable DamagedInputException damage;

    private Lazy(Supplier<T> parser, boolean keep) {
        this.parser = parser;
        this.keep = keep;
    }

    static <T> Lazy<T> kept(Supplier<T> parser) {
        return new Lazy<>(parser, true);
    }

    /** The value is dropped when the heap runs short, and parsed again if it is needed again. */
    static <T> Lazy<T> droppable(Supplier<T> parser) {
        return new Lazy<>(parser, false);
    }

    T get() {
        T value = peek();
        return value != null ? value : parse();
    }

    private @Nullable T peek() {
        SoftReference<T> reference = droppable;
        return reference == null ? kept : reference.get();
    }

    private synchronized T parse() {
        if (damage != null) {
            throw damage;
        }
        T value = peek();
        if (value == null) {
            try {
                value = parser.get();
            } catch (DamagedInputException e) {
                damage = e;
                throw e;
            }
            if (keep) {
                kept = value;
            } else {
                droppable = new SoftReference<>(value);
            }
        }
        return value;
    }
}
