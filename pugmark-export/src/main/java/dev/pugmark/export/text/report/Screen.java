package dev.pugmark.export.text.report;

import dev.pugmark.base.text.ShortName;
import java.util.ArrayList;
import java.util.List;

/** Fits text to the one screen that {@code profile} prints. */
public final class Screen {
    public static final int WIDTH = 100;

    /** Of a screen of 40, five are left for remarks. */
    public static final int LINES = 35;

    private static final String CUT = "...";

    private Screen() {}

    /** Breaks at spaces, and indents all lines but the first. */
    public static String wrapped(String text) {
        StringBuilder out = new StringBuilder();
        int lineStart = 0;
        for (String word : text.split(" ", -1)) {
            String fitting = clipped(word, WIDTH - 4);
            if (out.length() - lineStart + 1 + fitting.length() > WIDTH) {
                lineStart = out.append('\n').length();
                out.append("  ");
            } else if (!out.isEmpty()) {
                out.append(' ');
            }
            out.append(fitting);
        }
        return out.append('\n').toString();
    }

    /** Keeps both ends, as of a path. */
    static String clipped(String text, int width) {
        int head = (width - CUT.length()) / 3;
        return text.length() <= width
                ? text
                : text.substring(0, head) + CUT + text.substring(text.length() - (width - CUT.length() - head));
    }

    /** As many of a path's innermost functions as fit, outermost first. */
    static String endOf(List<String> outermostFirst, int width) {
        return String.join(" > ", fitting(outermostFirst.reversed(), width).reversed());
    }

    /** The same, innermost first. */
    static String startOf(List<String> innermostFirst, int width) {
        return String.join(" < ", fitting(innermostFirst, width));
    }

    private static List<String> fitting(List<String> names, int width) {
        List<String> kept = new ArrayList<>();
        int left = width;
        for (String name : names) {
            int reserved = kept.size() + 1 < names.size() ? 3 + CUT.length() : 0;
            String shown = ShortName.of(name, (width - reserved) * 2 / 3);
            if (shown.length() + reserved > left) {
                kept.add(CUT);
                break;
            }
            kept.add(shown);
            left -= shown.length() + 3;
        }
        return kept;
    }
}
