package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.X86Decoder;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** The NOPs that a kernel pads with, which decide how many instructions the padding is. */
final class Nops {
    private static final List<byte[]> BY_LENGTH = Stream.of(
                    "",
                    "90",
                    "6690",
                    "0f1f00",
                    "0f1f4000",
                    "0f1f440000",
                    "660f1f440000",
                    "0f1f8000000000",
                    "0f1f840000000000",
                    "2e0f1f840000000000",
                    "662e0f1f840000000000",
                    "66662e0f1f840000000000")
            .map(HexFormat.of()::parseHex)
            .toList();

    /** Since Linux 6.5 NOPs of all lengths are merged, into one of up to 11 bytes or a jump over them. */
    private final boolean isOneInstruction;

    Nops(boolean isOneInstruction) {
        this.isOneInstruction = isOneInstruction;
    }

    static byte[] of(int length) {
        return BY_LENGTH.get(length);
    }

    void fill(SiteText text, long from, long to) {
        if (isOneInstruction && to - from >= BY_LENGTH.size()) {
            text.fill(
                    to - from < 128
                            ? text.put(text.put(from, SiteText.SHORT_JUMP), (int) (to - from - 2))
                            : text.branch(from, SiteText.JUMP, to),
                    to,
                    SiteText.TRAP);
            return;
        }
        for (long at = from; at < to; ) {
            at = text.put(at, of((int) (isOneInstruction ? to - at : Math.min(8, to - at))));
        }
    }

    /** Makes each run of NOPs as few instructions as this kernel does. */
    void merge(SiteText text, long from, int length) {
        Bytes code = Bytes.copyOf(text.get(from, length), ByteOrder.LITTLE_ENDIAN, "a patch site");
        X86Decoder decoder = new X86Decoder(64);
        int runStart = 0;
        int count = 0;
        for (int at = 0; ; ) {
            int size = at < length ? decoder.decode(code, at) : 0;
            if (size > 0 && isNop(decoder, size)) {
                runStart = count++ == 0 ? at : runStart;
            } else {
                if (count > 1 || (count == 1 && size > 0)) {
                    fill(text, from + runStart, from + at);
                }
                count = 0;
            }
            if (size == 0) {
                return;
            }
            at += size;
        }
    }

    private boolean isNop(X86Decoder decoder, int size) {
        int opcode = decoder.opcodeMap() << 8 | decoder.opcode();
        return isOneInstruction
                ? !decoder.isVector() && (opcode == 0x11f || (opcode == SiteText.NOP && !decoder.hasRepPrefix()))
                : opcode == SiteText.NOP && size == 1;
    }
}
