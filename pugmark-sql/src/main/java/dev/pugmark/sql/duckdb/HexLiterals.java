package dev.pugmark.sql.duckdb;

import dev.pugmark.PugmarkException;
import java.util.regex.Pattern;

/**
 * Lets an address be typed as it is printed. DuckDB has no hex numbers, and would take {@code ip & 0xfff} for
 * {@code ip & 0} under the name {@code xfff}.
 */
final class HexLiterals {
    /** All but the last alternative are what has to be passed over: quotes, comments and words. */
    private static final Pattern TOKEN = Pattern.compile("""
            [eE]'(?:[^'\\\\]++|\\\\.|'')*+' | '[^']*+' | "[^"]*+" | (\\$\\w*+\\$).*?\\1 | --[^\\n]*+ | /\\*.*?\\*/
            | [\\p{L}_][\\w$]*+ | \\b0[xX](?<digits>\\w*+)
            """, Pattern.COMMENTS | Pattern.DOTALL);

    private HexLiterals() {}

    static String replace(String sql) {
        if (!sql.contains("0x") && !sql.contains("0X")) {
            return sql;
        }
        return TOKEN.matcher(sql)
                .replaceAll(token ->
                        token.group("digits") == null ? "$0" : "(" + decimal(token.group("digits")) + "::UBIGINT)");
    }

    private static String decimal(String digits) {
        try {
            return Long.toUnsignedString(Long.parseUnsignedLong(digits.replace("_", ""), 16));
        } catch (NumberFormatException e) {
            throw new PugmarkException("0x" + digits + " is not a hex number of at most 64 bits", e);
        }
    }
}
