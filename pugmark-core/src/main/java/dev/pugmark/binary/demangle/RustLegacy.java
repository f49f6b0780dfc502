package dev.pugmark.binary.demangle;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rust's first scheme: a nested C++ name with escapes, whose last part is a hash. */
final class RustLegacy {
    private static final String HASH_START = "17h";
    private static final int HASH_DIGITS = 16;
    /** With fewer different digits, it is more likely a C++ name than a hash. */
    private static final int MIN_DISTINCT_DIGITS = 5;

    private RustLegacy() {}

    /** Null if the symbol is not of this scheme. */
    static @Nullable String demangle(String symbol, boolean full) {
        if (!symbol.startsWith("_ZN") || !symbol.contains(HASH_START)) {
            return null;
        }
        SymbolCursor in = new SymbolCursor(symbol, 3);
        List<String> path = new ArrayList<>();
        while (SymbolCursor.isDigit(in.peek())) {
            path.add(in.take(in.number()));
        }
        if (path.size() < 2 || !isHash(path.getLast()) || !in.accept('E') || !(in.atEnd() || in.peek() == '.')) {
            return null;
        }
        Output out = new Output();
        for (int i = 0; i < path.size() - (full ? 0 : 1); i++) {
            out.add(i > 0 ? "::" : "");
            unescape(path.get(i), out);
        }
        out.add(full ? "" : shownSuffix(in.rest()));
        return out.toString();
    }

    /** Of what follows a symbol of either scheme, perf shows all but the number that link-time optimization adds. */
    static String shownSuffix(String suffix) {
        int unique = suffix.indexOf(".llvm.");
        return unique < 0 ? suffix : suffix.substring(0, unique);
    }

    private static boolean isHash(String part) {
        if (part.length() != HASH_DIGITS + 1 || part.charAt(0) != 'h') {
            return false;
        }
        int seen = 0;
        for (int i = 1; i < part.length(); i++) {
            if (!HexFormat.isHexDigit(part.charAt(i))) {
                return false;
            }
            seen |= 1 << HexFormat.fromHexDigit(part.charAt(i));
        }
        return Integer.bitCount(seen) >= MIN_DISTINCT_DIGITS;
    }

    private static void unescape(String part, Output out) {
        int at = part.startsWith("_$") ? 1 : 0;
        while (at < part.length()) {
            int start = part.indexOf('$', at);
            out.add(part.substring(at, start < 0 ? part.length() : start).replace("..", "::"));
            if (start < 0) {
                return;
            }
            int end = part.indexOf('$', start + 1);
            String meaning = end < 0 ? null : meaning(part.substring(start + 1, end));
            if (meaning == null) {
                out.add(part.substring(start));
                return;
            }
            out.add(meaning);
            at = end + 1;
        }
    }

    private static @Nullable String meaning(String escape) {
        return switch (escape) {
            case "SP" -> "@";
            case "BP" -> "*";
            case "RF" -> "&";
            case "LT" -> "<";
            case "GT" -> ">";
            case "LP" -> "(";
            case "RP" -> ")";
            case "C" -> ",";
            default -> escape.startsWith("u") && escape.length() <= 7 ? character(escape.substring(1)) : null;
        };
    }

    private static @Nullable String character(String hex) {
        for (int i = 0; i < hex.length(); i++) {
            if (!HexFormat.isHexDigit(hex.charAt(i))) {
                return null;
            }
        }
        int code = HexFormat.fromHexDigits(hex);
        return Character.isValidCodePoint(code) && !Character.isISOControl(code) ? Character.toString(code) : null;
    }
}
