package dev.pugmark.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** Names repeat from row to row, so each is encoded about once. For one thread. */
final class Utf8Cache {
    private static final int SLOTS = 1 << 13;

    private final @Nullable String[] texts = new String[SLOTS];
    private final byte[][] encoded = new byte[SLOTS][];

    byte[] of(String text) {
        int hash = text.hashCode();
        int slot = (hash ^ hash >>> 13) & (SLOTS - 1);
        if (!text.equals(texts[slot])) {
            texts[slot] = text;
            encoded[slot] = text.getBytes(UTF_8);
        }
        return encoded[slot];
    }
}
