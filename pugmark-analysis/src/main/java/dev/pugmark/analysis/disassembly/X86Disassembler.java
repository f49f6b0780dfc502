package dev.pugmark.analysis.disassembly;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.fmt.StringOutput;
import com.github.icedland.iced.x86.fmt.gas.GasFormatter;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Disassembler;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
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
        boolean isDirectBranch = address == block.last && block.kind.isDirect() && block.code.contains(block.target);
        return isDirectBranch
                ? format(instruction) + Disassembler.nameOfTarget(block.code.locate(block.target))
                : format(instruction);
    }

    /** A byte that starts no instruction is listed alone. */
    synchronized List<Instruction> list(int bits, Bytes code, long start) {
        List<Instruction> instructions = new ArrayList<>();
        ByteArrayCodeReader reader = new ByteArrayCodeReader(code.toArray(0, code.length()));
        Decoder decoder = new Decoder(bits, reader, start);
        for (int at = 0; at < code.length(); at += instructions.getLast().length()) {
            reader.setPosition(at);
            decoder.setIP(start + at);
            var decoded = decoder.decode();
            instructions.add(
                    decoded.isInvalid()
                            ? new Instruction(
                                    start + at,
                                    1,
                                    BranchKind.NONE,
                                    0,
                                    "(unknown) " + HexFormat.of().toHexDigits(code.i8(at)))
                            : new Instruction(
                                    start + at,
                                    decoded.getLength(),
                                    kindOf(
                                            decoded.getFlowControl(),
                                            decoded.isCallNear() || decoded.isJmpShortOrNear()),
                                    decoded.getNearBranchTarget(),
                                    format(decoded)));
        }
        return instructions;
    }

    private static BranchKind kindOf(int flowControl, boolean isNear) {
        return switch (flowControl) {
            case FlowControl.CONDITIONAL_BRANCH -> BranchKind.CONDITIONAL;
            case FlowControl.UNCONDITIONAL_BRANCH -> isNear ? BranchKind.JUMP : BranchKind.FAR_JUMP;
            case FlowControl.CALL -> isNear ? BranchKind.CALL : BranchKind.FAR_CALL;
            case FlowControl.INDIRECT_BRANCH -> BranchKind.INDIRECT_JUMP;
            case FlowControl.INDIRECT_CALL -> BranchKind.INDIRECT_CALL;
            case FlowControl.RETURN -> BranchKind.RETURN;
            default -> BranchKind.NONE;
        };
    }

    private String format(com.github.icedland.iced.x86.Instruction instruction) {
        if (formatter == null) {
            formatter = new GasFormatter();
            formatter.getOptions().setUppercaseHex(false);
            formatter.getOptions().setBranchLeadingZeros(false);
            formatter.getOptions().setRipRelativeAddresses(true);
        }
        StringOutput text = new StringOutput();
        formatter.format(instruction, text);
        return text.toString();
    }
}
