package dev.pugmark.trace.kernel;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.BlockReader;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.X86Blocks;
import java.util.ArrayList;
import java.util.List;

/** Puts the few instructions of a patch site into words. */
final class CodeWords {
    private CodeWords() {}

    /** Up to the first jump or return, with like instructions counted. */
    static String of(Code site, BlockReader reader, Disassembler disassembler) {
        List<String> words = new ArrayList<>();
        int repeats = 0;
        String last = "";
        for (Block block = site.blockAt(site.start(), reader); block != null; ) {
            for (int i = 0; i < block.count; i++) {
                String word = disassembler.text(block, block.address(i), block.length(i));
                word = i == block.count - 1 ? withTargetNamed(word, block) : word;
                boolean isNop = word.startsWith("nop") || word.equals("xchg %ax,%ax");
                word = isNop ? "nop of " + Numbers.count(block.length(i), "byte") : word;
                repeats = isNop && word.equals(last) ? repeats + 1 : 1;
                if (repeats > 1) {
                    words.removeLast();
                }
                words.add(!isNop ? word : repeats > 1 ? repeats + word.replace("nop", " nops") : "a " + word);
                last = word;
            }
            block = block.kind == BranchKind.JUMP || block.kind == BranchKind.RETURN ? null : block.following();
        }
        return String.join("; ", words);
    }

    /** The code is only the site's, so the disassembler names nothing outside it. */
    private static String withTargetNamed(String text, Block block) {
        if (block.kind.isDirect()) {
            String named =
                    text.endsWith(">") ? text : text + Disassembler.nameOfTarget(block.code.locate(block.target));
            return named.replaceFirst("0x\\p{XDigit}{16} <(.*)>$", "$1");
        }
        return block.kind == BranchKind.NONE || block.reader != X86Blocks.BITS_64
                ? text
                : text + KnownPatch.operandNote(block);
    }

    /** Whether the words name nothing but nops. */
    static boolean areNops(String words) {
        return words.matches("((a nop|\\d+ nops) of \\d+ bytes?(; )?)+");
    }
}
