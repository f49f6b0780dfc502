package dev.pugmark.base.bytes;

import java.lang.ref.SoftReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A value that is parsed on first use, by whichever thread needs it. Damage is remembered too, so that it is not paid for again. */
public final class Lazy<T> implements Supplier<T> {
    private final Supplier<T> parser;
    private final boolean keep;
    private volatile @Nullable T kept;
    private volatile @Nullable SoftReference<T> droppable;
    private @Nullable DamagedInputException damage;

    private Lazy(Supplier<T> parser, boolean keep) {
        this.parser = parser;
        this.keep = keep;
    }

    public static <T> Lazy<T> kept(Supplier<T> parser) {
        return new Lazy<>(parser, true);
    }

    /** The value is dropped when the heap runs short, and parsed again if it is needed again. */
    public static <T> Lazy<T> droppable(Supplier<T> parser) {
        return new Lazy<>(parser, false);
    }

    @Override
    public T get() {
        T value = peek();
        return value != null ? value : parse();
    }

    private @Nullable T peek() {
        if (keep) {
            return kept;
        }
        SoftReference<T> reference = droppable;
        return reference == null ? null : reference.get();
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
