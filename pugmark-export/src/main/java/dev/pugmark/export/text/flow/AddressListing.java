package dev.pugmark.export.text.flow;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Step;
import java.io.OutputStream;

/** Prints the address of every instruction, one a line. */
public final class AddressListing {
    private AddressListing() {}

    public static void print(Flow flow, OutputStream out) {
        TextBuffer text = new TextBuffer();
        for (Step step; (step = flow.next()) != null; ) {
            if (step.mark == null) {
                print(step, text, out);
            }
        }
        text.flushTo(out);
    }

    private static void print(Step run, TextBuffer text, OutputStream out) {
        for (int i = run.from; i < run.to; i++) {
            Block block = run.blocks[i];
            text.put(block.memo instanceof byte[] lines ? lines : linesOf(block))
                    .flushIfLarge(out);
        }
    }

    private static byte[] linesOf(Block block) {
        StringBuilder text = new StringBuilder();
        long address = block.start;
        for (int i = 0; i < block.count; address += block.length(i++)) {
            text.append(Long.toHexString(address)).append('\n');
        }
        byte[] lines = text.toString().getBytes(UTF_8);
        block.memo = lines;
        return lines;
    }
}
