package dev.pugmark.analysis.report;

import dev.pugmark.PugmarkException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How call graphs are shown: the argument of {@code report -g}.
 *
 * @param threshold branches below this percentage are left out
 * @param limit the most branches shown under one frame; 0 for all
 * @param callerFirst null to follow {@code --children}
 */
public record GraphOptions(
        Style style, double threshold, int limit, @Nullable Boolean callerFirst, Label label, Value value) {
    public static final GraphOptions DEFAULT =
            new GraphOptions(Style.GRAPH, 0.5, 0, null, Label.FUNCTION, Value.PERCENT);

    /** With FRACTAL, each percentage is of the branch above. */
    public enum Style {
        NONE,
        GRAPH,
        FRACTAL,
        FLAT,
        FOLDED
    }

    /** What tells two frames apart. */
    public enum Label {
        FUNCTION,
        ADDRESS,
        SRCLINE
    }

    /** What is printed for a branch. */
    public enum Value {
        PERCENT,
        PERIOD,
        COUNT
    }

    /** Reads a list such as {@code graph,0.5,caller}, in any order. The first number is the threshold. */
    public static GraphOptions parse(String list, double defaultThreshold) {
        Style style = DEFAULT.style;
        Label label = DEFAULT.label;
        Value value = DEFAULT.value;
        Boolean callerFirst = null;
        List<Double> numbers = new ArrayList<>();
        for (String word : list.split(",", -1)) {
            switch (word) {
                case "" -> {}
                case "none", "graph", "fractal", "flat", "folded" ->
                    style = Style.valueOf(word.toUpperCase(Locale.ROOT));
                case "function", "address", "srcline" -> label = Label.valueOf(word.toUpperCase(Locale.ROOT));
                case "percent", "period", "count" -> value = Value.valueOf(word.toUpperCase(Locale.ROOT));
                case "caller", "callee" -> callerFirst = word.equals("caller");
                default -> numbers.add(number(word));
            }
        }
        return new GraphOptions(
                style,
                numbers.isEmpty() ? defaultThreshold : numbers.getFirst(),
                numbers.size() < 2 ? 0 : numbers.get(1).intValue(),
                callerFirst,
                label,
                value);
    }

    private static double number(String word) {
        if (!word.matches("\\d+\\.?\\d*|\\.\\d+")) {
            throw new PugmarkException(
                    "-g " + word + " is not supported; give graph, fractal, flat, folded or none; a threshold;"
                            + " caller or callee; function, address or srcline; percent, period or count");
        }
        return Double.parseDouble(word);
    }
}
