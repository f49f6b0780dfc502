package dev.pugmark.export.disassembly;

import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.fmt.StringOutput;
import com.github.icedland.iced.x86.fmt.gas.GasFormatter;
import dev.pugmark.flow.Block;
import dev.pugmark.flow.Disassembler;
import dev.pugmark.image.Location;
import dev.pugmark.symbols.Symbol;
import org.jspecify.annotations.Nullable;

/** AT&amp;T syntax, as objdump prints it. Its large tables are loaded only when the first instruction is asked for. */
public final class X86Disassembler implements Disassembler {
    private @Nullable GasFormatter formatter;

    @Override
    public synchronized String text(Block block, long address, int length) {
        Decoder decoder =
                new Decoder(block.reader.bits(), new ByteArrayCodeReader(block.bytesAt(address, length)), address);
        var instruction = decoder.decode();
        if (instruction.isInvalid()) {
            return "(unknown) " + Disassembler.BYTES.text(block, address, length);
        }
        if (formatter == null) {
            formatter = new GasFormatter();
            formatter.getOptions().setUppercaseHex(false);
            formatter.getOptions().setBranchLeadingZeros(false);
            formatter.getOptions().setRipRelativeAddresses(true);
        }
        StringOutput text = new StringOutput();
        formatter.format(instruction, text);
        boolean isDirectBranch = address == block.last && block.kind.isDirect() && block.code.contains(block.target);
        return isDirectBranch ? text + describe(block.code.locate(block.target)) : text.toString();
    }

    private static String describe(Location target) {
        Symbol symbol = target.symbol();
        long offset = target.offsetInSymbol();
        return symbol == null ? "" : " <" + symbol.name() + (offset == 0 ? "" : "+0x" + Long.toHexString(offset)) + ">";
    }
}
