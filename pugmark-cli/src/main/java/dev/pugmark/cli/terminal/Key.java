package dev.pugmark.cli.terminal;

/** What {@link Screen#readKey} gives besides characters. */
final class Key {
    static final int CTRL_C = 3;
    static final int CTRL_L = 12;
    static final int CTRL_Z = 26;
    static final int TAB = '\t';
    static final int ENTER = '\r';
    static final int ESCAPE = 27;
    static final int BACKSPACE = 127;

    /** The terminal has gone. */
    static final int CLOSED = -1;
    /** No key came in time, or one that means nothing here. */
    static final int NONE = -2;

    static final int UP = -3;
    static final int DOWN = -4;
    static final int RIGHT = -5;
    static final int LEFT = -6;
    static final int HOME = -7;
    static final int END = -8;
    static final int PAGE_UP = -9;
    static final int PAGE_DOWN = -10;

    private Key() {}

    /** For what follows ESC [ or ESC O. */
    static int ofSequence(String sequence) {
        return switch (sequence) {
            case "A" -> UP;
            case "B" -> DOWN;
            case "C" -> RIGHT;
            case "D" -> LEFT;
            case "H", "1~", "7~" -> HOME;
            case "F", "4~", "8~" -> END;
            case "5~" -> PAGE_UP;
            case "6~" -> PAGE_DOWN;
            default -> NONE;
        };
    }
}
