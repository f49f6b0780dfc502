package dev.pugmark.analysis.disassembly;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.trace.flow.ArmBlocks;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.Disassembler;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;

/** For the blocks of any trace. Arm's text comes from an objdump if there is one, a page at a time; else it is the encoding. */
public final class TraceDisassembler implements Disassembler {
    private static final int PAGE = 32 << 10;
    private static final int PAGES_KEPT = 192;

    private record Page(Code code, ArmBlocks mode, long start) {}

    /** A page's texts in one string, which takes a quarter of the memory of a map. */
    private static final class Texts {
        private final String all;
        /** For each halfword, and one more. */
        private final int[] starts = new int[PAGE / 2 + 1];

        Texts(Map<Long, String> byAddress, long start) {
            StringBuilder joined = new StringBuilder();
            for (int i = 0; i < PAGE / 2; i++) {
                starts[i + 1] = joined.append(byAddress.getOrDefault(start + 2L * i, ""))
                        .length();
            }
            all = joined.toString();
        }

        /** Empty where objdump gave none. */
        String at(long offset) {
            return all.substring(starts[(int) offset / 2], starts[(int) offset / 2 + 1]);
        }
    }

    private final X86Disassembler x86 = new X86Disassembler();
    private final Objdump objdump = new Objdump(null);
    private final LinkedHashMap<Page, Texts> pages = new LinkedHashMap<>(PAGES_KEPT, 0.75f, true);

    @Override
    public String text(Block block, long address, int length) {
        if (!(block.reader instanceof ArmBlocks mode)) {
            return x86.text(block, address, length);
        }
        long start = block.code.start() + ((address - block.code.start()) & -PAGE);
        String text = textsOf(new Page(block.code, mode, start)).at(address - start);
        if (text.isEmpty()) {
            return Disassembler.BYTES.text(block, address, length);
        } else if (address != block.last || !block.kind.isDirect()) {
            return text;
        }
        // Only some objdumps put 0x before a target.
        return text.substring(0, text.lastIndexOf(' ') + 1) + "0x" + Long.toHexString(block.target)
                + (block.code.contains(block.target) ? Disassembler.nameOfTarget(block.code.locate(block.target)) : "");
    }

    @Override
    public String quickText(Block block, long address, int length) {
        return (block.reader instanceof ArmBlocks ? Disassembler.BYTES : x86).text(block, address, length);
    }

    private synchronized Texts textsOf(Page page) {
        Texts texts = pages.get(page);
        if (texts == null) {
            Bytes rest = page.code.bytes().slice(page.start - page.code.start());
            Isa isa = switch (page.mode) {
                case A64 -> Isa.A64;
                case A32 -> Isa.A32;
                case T32 -> Isa.T32;
            };
            texts = new Texts(
                    objdump.texts(
                            isa,
                            rest.slice(0, Math.min(rest.length(), PAGE + 4)).withOrder(ByteOrder.LITTLE_ENDIAN),
                            page.start),
                    page.start);
            if (pages.size() == PAGES_KEPT) {
                pages.pollFirstEntry();
            }
            pages.put(page, texts);
        }
        return texts;
    }
}
