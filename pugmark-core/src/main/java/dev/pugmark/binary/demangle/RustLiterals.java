package dev.pugmark.binary.demangle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** The basic types of Rust's v0 scheme, and constants of them. */
final class RustLiterals {
    private static final int DIGITS_IN_A_LONG = 16;

    private RustLiterals() {}

    static String basicType(char tag) {
        return switch (tag) {
            case 'a' -> "i8";
            case 'b' -> "bool";
            case 'c' -> "char";
            case 'd' -> "f64";
            case 'e' -> "str";
            case 'f' -> "f32";
            case 'h' -> "u8";
            case 'i' -> "isize";
            case 'j' -> "usize";
            case 'l' -> "i32";
            case 'm' -> "u32";
            case 'n' -> "i128";
            case 'o' -> "u128";
            case 'p' -> "_";
            case 's' -> "i16";
            case 't' -> "u16";
            case 'u' -> "()";
            case 'v' -> "...";
            case 'x' -> "i64";
            case 'y' -> "u64";
            case 'z' -> "!";
            default -> throw new Unreadable();
        };
    }

    static String scalar(char type, SymbolCursor in) {
        String sign = "ailnsx".indexOf(type) >= 0 && in.accept('n') ? "-" : "";
        String hex = hexDigits(in);
        boolean isInteger = "ahijlmnostxy".indexOf(type) >= 0;
        if (hex.length() > DIGITS_IN_A_LONG) {
            Unreadable.unless(isInteger);
            return sign.concat("0x").concat(hex);
        }
        long value = HexFormat.fromHexDigitsToLong(hex);
        if (isInteger) {
            return sign.concat(Long.toUnsignedString(value));
        }
        if (type == 'b' && (value == 0 || value == 1)) {
            return Boolean.toString(value == 1);
        }
        Unreadable.unless(type == 'c' && value >= 0 && value <= Character.MAX_CODE_POINT);
        return quoted(Character.toString((int) value), '\'');
    }

    static String string(SymbolCursor in) {
        String hex = hexDigits(in);
        Unreadable.unless(hex.length() % 2 == 0);
        return quoted(new String(HexFormat.of().parseHex(hex), UTF_8), '"');
    }

    private static String hexDigits(SymbolCursor in) {
        int start = in.at;
        while (HexFormat.isHexDigit(in.peek())) {
            in.at++;
        }
        String digits = in.since(start);
        in.expect('_');
        return digits;
    }

    private static String quoted(String text, char quote) {
        StringBuilder out = new StringBuilder().append(quote);
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            int escape = "\0\t\r\n\\".indexOf(c);
            if (escape >= 0 || c == quote) {
                out.append('\\').append(escape >= 0 ? "0trn\\".charAt(escape) : quote);
            } else if (Character.isISOControl(c)) {
                out.append("\\u{").append(Integer.toHexString(c)).append('}');
            } else {
                out.append(c);
            }
        }
        return out.append(quote).toString();
    }
}
