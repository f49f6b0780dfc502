package dev.pugmark.sql;

/** What a column holds. Any value can be absent. */
public enum Type {
    /** 32 bits, signed. */
    INTEGER,
    /** 64 bits, signed. */
    BIGINT,
    /** 64 bits, unsigned. Nothing else is unsigned, so a printer knows an address by its type, and shows it in hex. */
    ADDRESS,
    BOOLEAN,
    TEXT
}
