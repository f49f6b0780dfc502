package dev.pugmark.recording.tracepoint;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.perfdata.Tracepoint;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Evaluates the C expressions in a tracepoint's {@code print fmt}. A value is a {@code Long}, a {@code String} or an array's bytes. What
 * it does not know, such as a call into the kernel, throws {@link Unsupported}.
 */
final class PrintExpression {
    /** The format cannot be followed. */
    static final class Unsupported extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unsupported() {
            super(null, null, false, false);
        }
    }

    /** A parsed expression, to be applied to a sample's raw data. */
    interface Value {
        Object of(Bytes raw);

        default long number(Bytes raw) {
            if (of(raw) instanceof Long number) {
                return number;
            }
            throw new Unsupported();
        }

        default Bytes bytes(Bytes raw) {
            if (of(raw) instanceof Bytes bytes) {
                return bytes;
            }
            throw new Unsupported();
        }
    }

    private static final Pattern TOKEN =
            Pattern.compile("\\G\\s*+(\"(?:[^\"\\\\]++|\\\\.)*+\"|'[^']++'|\\w++|->|<<|>>|[<>=!]=|&&|\\|\\||\\S)");
    /** From the loosest binding to the tightest. */
    private static final List<Set<String>> OPERATORS = List.of(
            Set.of("||"),
            Set.of("&&"),
            Set.of("|"),
            Set.of("^"),
            Set.of("&"),
            Set.of("==", "!="),
            Set.of("<", ">", "<=", ">="),
            Set.of("<<", ">>"),
            Set.of("+", "-"),
            Set.of("*", "/", "%"));

    private static final Pattern TYPE_WORD =
            Pattern.compile("unsigned|signed|long|int|short|char|void|bool|const|struct|enum|(__)?[us]\\d+|\\w+_t");
    private static final int MAX_TOKENS = 20_000;
    private static final int MAX_DEPTH = 100;

    /** A format can repeat a field, and a list of flags can be the separator of another. */
    static final int LONGEST_TEXT = 1 << 20;

    private final Tracepoint tracepoint;
    private final List<String> tokens;
    private int at;
    private int depth;

    private PrintExpression(Tracepoint tracepoint) {
        this.tracepoint = tracepoint;
        tokens = TOKEN.matcher(tracepoint.printFormat())
                .results()
                .limit(MAX_TOKENS)
                .map(token -> token.group(1))
                .toList();
    }

    /** The format string, then its arguments. */
    static List<Value> parse(Tracepoint tracepoint) {
        PrintExpression parser = new PrintExpression(tracepoint);
        List<Value> values = new ArrayList<>();
        do {
            values.add(parser.conditional());
        } while (parser.accept(","));
        parser.expect("");
        return values;
    }

    private Value conditional() {
        Value test = binary(0);
        if (!accept("?")) {
            return test;
        }
        Value yes = nested(this::conditional);
        expect(":");
        Value no = nested(this::conditional);
        return raw -> test.number(raw) != 0 ? yes.of(raw) : no.of(raw);
    }

    private Value binary(int level) {
        Value first = level == OPERATORS.size() - 1 ? nested(this::unary) : binary(level + 1);
        List<Map.Entry<String, Value>> rest = new ArrayList<>();
        while (OPERATORS.get(level).contains(peek())) {
            rest.add(Map.entry(take(), level == OPERATORS.size() - 1 ? nested(this::unary) : binary(level + 1)));
        }
        return rest.isEmpty()
                ? first
                : raw -> {
                    long result = first.number(raw);
                    for (Map.Entry<String, Value> operand : rest) {
                        result = apply(
                                operand.getKey(), result, operand.getValue().number(raw));
                    }
                    return result;
                };
    }

    private static long apply(String operator, long a, long b) {
        return switch (operator) {
            case "|" -> a | b;
            case "^" -> a ^ b;
            case "&" -> a & b;
            case "<<" -> a << b;
            case ">>" -> a >>> b;
            case "+" -> a + b;
            case "-" -> a - b;
            case "*" -> a * b;
            case "/" -> b == 0 ? 0 : Long.divideUnsigned(a, b);
            case "%" -> b == 0 ? 0 : Long.remainderUnsigned(a, b);
            default -> holds(operator, a, b) ? 1 : 0;
        };
    }

    private static boolean holds(String operator, long a, long b) {
        return switch (operator) {
            case "||" -> a != 0 || b != 0;
            case "&&" -> a != 0 && b != 0;
            case "==" -> a == b;
            case "!=" -> a != b;
            case "<" -> a < b;
            case ">" -> a > b;
            case "<=" -> a <= b;
            default -> a >= b;
        };
    }

    private Value unary() {
        String token = take();
        if (token.equals("-") || token.equals("~") || token.equals("!")) {
            Value operand = nested(this::unary);
            return raw -> token.equals("-")
                    ? -operand.number(raw)
                    : token.equals("~") ? ~operand.number(raw) : operand.number(raw) == 0 ? 1L : 0L;
        }
        if (token.equals("(")) {
            return parenthesized();
        }
        if (token.equals("REC")) {
            return field();
        }
        if (token.startsWith("__")) {
            return helper(token);
        }
        Object constant = constant(token);
        return _ -> constant;
    }

    private Value parenthesized() {
        if (peek().equals("REC") && peek(1).equals(")")) {
            at += 2;
            return field();
        }
        if (!TYPE_WORD.matcher(peek()).matches()) {
            Value inner = conditional();
            expect(")");
            return inner;
        }
        // A cast. The conversion that prints the value cuts it to size.
        while (!accept(")")) {
            take();
        }
        return nested(this::unary);
    }

    private Value field() {
        expect("->");
        Tracepoint.Field field = fieldNamed(take());
        if (!accept("[")) {
            return raw -> {
                Object value = TracepointFields.valueOf(field, raw);
                return value instanceof List ? TracepointFields.bytesOf(field, raw) : value;
            };
        }
        Value index = conditional();
        expect("]");
        int size = TracepointFields.itemSize(field);
        return raw -> raw.unsigned(field.offset() + size * (int) index.number(raw), size);
    }

    private Value helper(String name) {
        expect("(");
        Value result;
        if (name.equals("__get_str") || name.equals("__get_rel_str")) {
            Tracepoint.Field field = fieldNamed(take());
            result = raw -> TracepointFields.bytesOf(field, raw).string(0);
        } else if (name.matches("__get_(rel_)?dynamic_array(_len)?")) {
            Tracepoint.Field field = fieldNamed(take());
            result = name.endsWith("_len")
                    ? raw -> (long) TracepointFields.bytesOf(field, raw).length()
                    : raw -> TracepointFields.bytesOf(field, raw);
        } else if (name.equals("__print_hex") || name.equals("__print_hex_str")) {
            Value array = conditional();
            expect(",");
            Value length = conditional();
            HexFormat hex = HexFormat.ofDelimiter(name.endsWith("_str") ? "" : " ");
            result = raw -> {
                Bytes bytes = array.bytes(raw);
                return hex.formatHex(bytes.toArray(0, Math.clamp(length.number(raw), 0, bytes.length())));
            };
        } else if (name.startsWith("__print_flags") || name.startsWith("__print_symbolic")) {
            Value value = conditional();
            Value separator = name.startsWith("__print_flags") && accept(",") ? conditional() : null;
            List<Map.Entry<Value, Value>> names = table();
            result = raw -> separator == null
                    ? symbolic(value.number(raw), names, raw)
                    : flags(value.number(raw), separator.of(raw).toString(), names, raw);
        } else {
            throw new Unsupported();
        }
        expect(")");
        return result;
    }

    private List<Map.Entry<Value, Value>> table() {
        List<Map.Entry<Value, Value>> names = new ArrayList<>();
        while (accept(",") && accept("{")) {
            if (!accept("}")) {
                // An enum that the kernel left as a name matches no value.
                boolean isName = peek().matches("[A-Za-z_]\\w*") && peek(1).equals(",");
                Value key = isName && accept(peek()) ? _ -> Long.MIN_VALUE : conditional();
                expect(",");
                names.add(Map.entry(key, conditional()));
                expect("}");
            }
        }
        return names;
    }

    private static String symbolic(long value, List<Map.Entry<Value, Value>> names, Bytes raw) {
        for (Map.Entry<Value, Value> name : names) {
            if (name.getKey().number(raw) == value) {
                return name.getValue().of(raw).toString();
            }
        }
        return "0x" + Long.toHexString(value);
    }

    private static String flags(long value, String separator, List<Map.Entry<Value, Value>> names, Bytes raw) {
        StringJoiner set = new StringJoiner(separator);
        long rest = value;
        for (Map.Entry<Value, Value> name : names) {
            long mask = name.getKey().number(raw);
            if (mask > 0 && (rest & mask) == mask) {
                set.add(name.getValue().of(raw).toString());
                rest &= ~mask;
                if (set.length() > LONGEST_TEXT) {
                    throw new Unsupported();
                }
            }
        }
        return (rest == 0 ? set : set.add("0x" + Long.toHexString(rest))).toString();
    }

    private Object constant(String token) {
        try {
            if (token.startsWith("\"") && token.length() > 1) {
                StringBuilder text = new StringBuilder(token.substring(1, token.length() - 1));
                while (peek().startsWith("\"") && peek().length() > 1) {
                    String more = take();
                    text.append(more, 1, more.length() - 1);
                }
                return text.toString().translateEscapes();
            }
            if (token.length() == 3 && token.startsWith("'")) {
                return (long) token.charAt(1);
            }
            String digits = token.replaceFirst("[uUlL]+$", "");
            return digits.startsWith("0x")
                    ? Long.parseUnsignedLong(digits.substring(2), 16)
                    : Long.parseUnsignedLong(digits, digits.startsWith("0") ? 8 : 10);
        } catch (IllegalArgumentException e) {
            throw new Unsupported();
        }
    }

    private Tracepoint.Field fieldNamed(String name) {
        return Optional.ofNullable(tracepoint.field(name)).orElseThrow(Unsupported::new);
    }

    private Value nested(Supplier<Value> part) {
        if (++depth > MAX_DEPTH) {
            throw new Unsupported();
        }
        Value value = part.get();
        depth--;
        return value;
    }

    /** Empty at the end. */
    private String peek() {
        return peek(0);
    }

    private String peek(int ahead) {
        return at + ahead < tokens.size() ? tokens.get(at + ahead) : "";
    }

    private String take() {
        if (at >= tokens.size()) {
            throw new Unsupported();
        }
        return tokens.get(at++);
    }

    private boolean accept(String token) {
        boolean found = peek().equals(token);
        at += found ? 1 : 0;
        return found;
    }

    private void expect(String token) {
        if (!accept(token)) {
            throw new Unsupported();
        }
    }
}
