package dev.pugmark.binary.symbols;

import java.util.List;

/** The ways in which a user may spell a demangled name. */
public final class Spellings {
    private Spellings() {}

    /** Whole; without its parameters; and, as perf prints a template, without its return type too. */
    public static List<String> of(String name) {
        int close = name.lastIndexOf(')');
        int open = close < 0 || name.indexOf("::", close) >= 0 ? -1 : opening(name, close);
        if (open <= 0 || name.startsWith("operator()", open - 8)) {
            return List.of(name);
        }
        String bare = name.substring(0, open).stripTrailing();
        return List.of(name, bare, bare.substring(endOfReturnType(bare)));
    }

    private static int opening(String name, int close) {
        for (int at = close, depth = 0; at >= 0; at--) {
            depth += name.charAt(at) == ')' ? 1 : name.charAt(at) == '(' ? -1 : 0;
            if (depth == 0) {
                return at;
            }
        }
        return -1;
    }

    private static int endOfReturnType(String bare) {
        int end = 0;
        for (int at = 0, depth = 0; at < bare.length() && bare.endsWith(">"); at++) {
            char c = bare.charAt(at);
            depth += "<({[".indexOf(c) >= 0 ? 1 : ">)}]".indexOf(c) >= 0 ? -1 : 0;
            if (depth == 0 && bare.startsWith("operator", at) && (at == 0 || ": ".indexOf(bare.charAt(at - 1)) >= 0)) {
                break;
            } else if (depth == 0 && c == ' ' && !bare.startsWith("const::", at + 1)) {
                end = at + 1;
            }
        }
        return end;
    }
}
