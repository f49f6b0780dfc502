package dev.pugmark.cli.terminal;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStringBuilder;
import org.jline.utils.AttributedStyle;

/** A list of lines with a cursor, under a title. Every text that a page gives must be printable. */
abstract class Page {
    static final AttributedStyle BAR = AttributedStyle.DEFAULT.inverse();

    private static final boolean HAS_COLOURS =
            System.getenv().getOrDefault("NO_COLOR", "").isEmpty();
    private static final double HOT = 0.05;
    private static final double WARM = 0.005;
    private static final int SIDEWAYS = 16;

    String title = "";
    String columnTitles = "";
    int cursor;
    private int top;
    private int left;
    private int height = 1;

    String title() {
        return title;
    }

    String columnTitles() {
        return columnTitles;
    }

    abstract String hints();

    abstract int size();

    abstract String text(int line);

    AttributedStyle style(int line) {
        return AttributedStyle.DEFAULT;
    }

    /** False if the key means nothing here. */
    boolean press(int key) {
        return false;
    }

    /** A newer profile has come. */
    void refresh() {}

    /** Moves to the next line that has the text; false if none has. */
    boolean search(String text) {
        for (int step = 1; step <= size(); step++) {
            if (contains(text((cursor + step) % size()), text)) {
                jumpTo((cursor + step) % size());
                return true;
            }
        }
        return false;
    }

    /** For the keys that all pages share. */
    final void move(int key) {
        int wanted = switch (key) {
            case Key.UP, 'k' -> cursor - 1;
            case Key.DOWN, 'j' -> cursor + 1;
            case Key.PAGE_UP -> cursor - height;
            case Key.PAGE_DOWN, ' ' -> cursor + height;
            case Key.HOME, 'g' -> 0;
            case Key.END, 'G' -> size() - 1;
            default -> cursor;
        };
        top += key == Key.PAGE_UP || key == Key.PAGE_DOWN || key == ' ' ? wanted - cursor : 0;
        cursor = Math.clamp(wanted, 0, Math.max(0, size() - 1));
        left = Math.max(0, left + (key == '>' ? SIDEWAYS : key == '<' ? -SIDEWAYS : 0));
    }

    /** A line that is not in sight comes to the middle. */
    final void jumpTo(int line) {
        cursor = line;
        top = line >= top && line < top + height ? top : Integer.MIN_VALUE;
    }

    /** The column titles, then the lines in sight: {@code rows} in all. */
    final List<AttributedString> render(int columns, int rows) {
        height = Math.max(1, rows - 1);
        cursor = Math.clamp(cursor, 0, Math.max(0, size() - 1));
        top = Math.clamp(top == Integer.MIN_VALUE ? cursor - height / 2 : top, cursor - height + 1, cursor);
        top = Math.clamp(top, 0, Math.max(0, size() - height));
        List<AttributedString> lines = new ArrayList<>();
        if (rows > 1) {
            lines.add(fit(columnTitles(), AttributedStyle.BOLD, left, columns));
        }
        for (int line = top; line < top + height; line++) {
            lines.add(
                    line >= size()
                            ? AttributedString.EMPTY
                            : fit(text(line), line == cursor ? BAR : style(line), left, columns));
        }
        return lines;
    }

    /** The last column stays empty: writing there makes some terminals wrap or scroll. */
    static AttributedString fit(String text, AttributedStyle style, int from, int columns) {
        AttributedString part = new AttributedString(text, style).columnSubSequence(from, from + columns - 1);
        int rest = style.equals(BAR) ? Math.max(0, columns - 1 - part.columnLength()) : 0;
        return new AttributedStringBuilder()
                .append(part)
                .append(" ".repeat(rest), style)
                .toAttributedString();
    }

    static AttributedStyle heat(double share) {
        return share >= HOT
                ? colour(AttributedStyle.RED)
                : share >= WARM ? colour(AttributedStyle.GREEN) : AttributedStyle.DEFAULT;
    }

    static AttributedStyle colour(int colour) {
        return HAS_COLOURS ? AttributedStyle.DEFAULT.foreground(colour) : AttributedStyle.DEFAULT;
    }

    static boolean contains(String text, String part) {
        return text.toLowerCase(Locale.ROOT).contains(part.toLowerCase(Locale.ROOT));
    }
}
