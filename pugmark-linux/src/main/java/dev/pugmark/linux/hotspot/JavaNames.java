package dev.pugmark.linux.hotspot;

import org.jspecify.annotations.Nullable;

/** Spells the names of a class file as a Java programmer would. */
final class JavaNames {
    private static final int MOST_PARAMETERS = 255;

    private JavaNames() {}

    /** Such as {@code java.util.HashMap.put(Object, Object)}; null if the descriptor is none. */
    static @Nullable String method(String holder, String name, String descriptor) {
        int end = descriptor.indexOf(')');
        if (!descriptor.startsWith("(") || end < 0) {
            return null;
        }
        // The JVM has a plus where Class.getName has a slash, before the address in a hidden class's name.
        StringBuilder text = new StringBuilder(holder.replace('/', '.').replace("+0x", "/0x"));
        text.append('.').append(name).append('(');
        for (int at = 1, count = 0; at < end; at++) {
            if (++count > MOST_PARAMETERS) {
                return null;
            }
            text.append(at > 1 ? ", " : "");
            int dimensions = 0;
            for (; descriptor.charAt(at) == '['; at++) {
                dimensions++;
            }
            String type = primitive(descriptor.charAt(at));
            int close = descriptor.charAt(at) == 'L' ? descriptor.indexOf(';', at) : -1;
            if (close > 0 && close < end) {
                type = descriptor.substring(Math.max(at, descriptor.lastIndexOf('/', close)) + 1, close);
                at = close;
            } else if (type == null) {
                return null;
            }
            text.append(type).repeat("[]", dimensions);
        }
        return text.append(')').toString();
    }

    /** The source file under its package's folders. */
    static String file(String holder, String sourceFile) {
        return sourceFile.isEmpty()
                ? ""
                : holder.substring(0, holder.lastIndexOf('/') + 1).concat(sourceFile);
    }

    private static @Nullable String primitive(char code) {
        return switch (code) {
            case 'B' -> "byte";
            case 'C' -> "char";
            case 'D' -> "double";
            case 'F' -> "float";
            case 'I' -> "int";
            case 'J' -> "long";
            case 'S' -> "short";
            case 'Z' -> "boolean";
            default -> null;
        };
    }
}
