package dev.pugmark.sql.duckdb;

import java.util.regex.Pattern;

/**
 * Lets an address be typed as it is printed. DuckDB has no hex numbers, and would take {@code ip & 0xfff} for
 * {@code ip & 0} under the name {@code xfff}.
 */
final class HexLiterals {
    /** All but the last alternative are what has to be passed over: quotes, comments and words. */
    private static final Pattern TOKEN = Pattern.compile("""
            [eE]'(?:[^'\\\\]++|\\\\.|'')*+' | '[^']*+' | "[^"]*+" | (\\$\\w*+\\$).*?\\1 | --[^\\n]*+ | /\\*.*?\\*/
            | [\\p{L}_][\\w$]*+ | \\b0[xX](?<digits>\\p{XDigit}++)\\b
            """, Pattern.COMMENTS | Pattern.DOTALL);

    private HexLiterals() {}

    static String replace(String sql) {
        if (!sql.contains("0x") && !sql.contains("0X")) {
            return sql;
        }
        return TOKEN.matcher(sql)
                .replaceAll(token -> token.group("digits") == null
                        ? "$0"
                        : "(" + new java.math.BigInteger(token.group("digits"), 16) + "::UBIGINT)");
    }
}
