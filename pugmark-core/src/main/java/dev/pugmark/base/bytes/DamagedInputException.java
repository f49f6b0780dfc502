package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;

/** Bytes that break their format. Parsers that can do without the damaged part catch this and count it. */
public final class DamagedInputException extends PugmarkException {
    private static final long serialVersionUID = 1;

    public DamagedInputException(String origin, long offset, String cause) {
        super(origin + ": offset 0x" + Long.toHexString(offset) + ": " + cause);
    }
}
