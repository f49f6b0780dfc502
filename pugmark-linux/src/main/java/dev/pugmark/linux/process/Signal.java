package dev.pugmark.linux.process;

import dev.pugmark.linux.sys.Libc;

/** The signals that we send, catch or hand on. */
public enum Signal {
    HUP(1),
    INT(2),
    QUIT(3),
    USR2(12),
    PIPE(13),
    TERM(15),
    CONT(18),
    XFSZ(25);

    private final int number;

    Signal(int number) {
        this.number = number;
    }

    public int number() {
        return number;
    }

    /** The C library's words for a signal, such as "Segmentation fault". */
    public static String describe(int number) {
        return Libc.text(Libc.call(Libc.function("strsignal"), number, 0, 0, 0, 0, 0));
    }
}
