package dev.pugmark.trace.flow;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;

/** Puts an instruction into words. */
public interface Disassembler {
    /** Where no disassembler is at hand: the bytes, in hex. */
    Disassembler BYTES = (block, address, length) -> block.reader.describe(block, address, length);

    String text(Block block, long address, int length);

    /** For a message, which is not worth starting another program for. */
    default String quickText(Block block, long address, int length) {
        return text(block, address, length);
    }

    /** What follows the address in a direct branch, as in " &lt;main+0x10&gt;"; empty if the target has no name. */
    static String nameOfTarget(Location target) {
        Symbol symbol = target.symbol();
        long offset = target.offsetInSymbol();
        return symbol == null ? "" : " <" + symbol.name() + (offset == 0 ? "" : "+0x" + Long.toHexString(offset)) + ">";
    }
}
