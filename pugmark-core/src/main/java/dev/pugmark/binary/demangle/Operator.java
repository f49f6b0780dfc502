package dev.pugmark.binary.demangle;

import org.jspecify.annotations.Nullable;

/** An operator of C++, with the number of its operands. */
record Operator(String symbol, int operands) {
    static Operator of(String code) {
        String unary = unary(code);
        return unary != null ? new Operator(unary, 1) : new Operator(binary(code), 2);
    }

    private static @Nullable String unary(String code) {
        return switch (code) {
            case "ad" -> "&";
            case "at", "az" -> "alignof ";
            case "aw" -> "co_await ";
            case "co" -> "~";
            case "da" -> "delete[] ";
            case "de" -> "*";
            case "dl" -> "delete ";
            case "mm" -> "--";
            case "na" -> "new[]";
            case "ng" -> "-";
            case "nt" -> "!";
            case "nw" -> "new";
            case "pp" -> "++";
            case "ps" -> "+";
            case "st", "sz" -> "sizeof ";
            case "tw" -> "throw ";
            default -> null;
        };
    }

    private static String binary(String code) {
        return switch (code) {
            case "aN" -> "&=";
            case "aS" -> "=";
            case "aa" -> "&&";
            case "an" -> "&";
            case "cl" -> "()";
            case "cm" -> ",";
            case "dV" -> "/=";
            case "ds" -> ".*";
            case "dt" -> ".";
            case "dv" -> "/";
            case "eO" -> "^=";
            case "eo" -> "^";
            case "eq" -> "==";
            case "ge" -> ">=";
            case "gt" -> ">";
            case "ix" -> "[]";
            case "lS" -> "<<=";
            case "le" -> "<=";
            case "ls" -> "<<";
            case "lt" -> "<";
            case "mI" -> "-=";
            case "mL" -> "*=";
            case "mi" -> "-";
            case "ml" -> "*";
            case "ne" -> "!=";
            case "oR" -> "|=";
            case "oo" -> "||";
            case "or" -> "|";
            case "pL" -> "+=";
            case "pl" -> "+";
            case "pm" -> "->*";
            case "pt" -> "->";
            case "qu" -> "?";
            case "rM" -> "%=";
            case "rS" -> ">>=";
            case "rm" -> "%";
            case "rs" -> ">>";
            case "ss" -> "<=>";
            default -> throw new Unreadable();
        };
    }
}
