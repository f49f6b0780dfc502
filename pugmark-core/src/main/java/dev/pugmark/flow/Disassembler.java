package dev.pugmark.flow;

import java.util.HexFormat;

/** Puts an instruction into words. */
public interface Disassembler {
    /** Where no disassembler is at hand: the bytes, in hex. */
    Disassembler BYTES =
            (block, address, length) -> HexFormat.ofDelimiter(" ").formatHex(block.bytesAt(address, length));

    String text(Block block, long address, int length);
}
