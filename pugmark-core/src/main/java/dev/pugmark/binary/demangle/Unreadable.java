package dev.pugmark.binary.demangle;

/** The symbol breaks its grammar or a limit. It has no stack trace, since it is always caught. */
final class Unreadable extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unreadable() {
        super(null, null, false, false);
    }

    static void unless(boolean condition) {
        if (!condition) {
            throw new Unreadable();
        }
    }
}
