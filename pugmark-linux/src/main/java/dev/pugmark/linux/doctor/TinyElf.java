package dev.pugmark.linux.doctor;

import dev.pugmark.linux.write.Encoder;
import java.util.List;

/** Wraps the functions of {@link KnownProgram} in a static 64-bit executable, with symbols and unwind tables. */
final class TinyElf {
    private static final long BASE = KnownProgram.ADDRESS & -0x10000;
    private static final int TEXT_OFFSET = (int) (KnownProgram.ADDRESS - BASE);
    private static final int FRAMES_OFFSET = TEXT_OFFSET + KnownProgram.ROOM * KnownProgram.STACK.size();
    private static final int HEADER_SIZE = 64;
    private static final int SEGMENT_SIZE = 56;
    private static final int SECTION_SIZE = 64;
    private static final int SYMBOL_SIZE = 24;
    private static final int STRINGS_SECTION = 4;

    private final int machine;
    private final Encoder text = new Encoder();
    private final Encoder frames = new Encoder();
    private final Encoder symbols = new Encoder().zeros(SYMBOL_SIZE);
    private final Encoder strings = new Encoder().u8(0);

    /**
     * Starts with the common entry of the unwind tables.
     *
     * @param factors its code and data alignments, and the column of the return address
     * @param rules those that hold at a function's first instruction
     */
    TinyElf(int machine, byte[] factors, byte[] rules) {
        this.machine = machine;
        // Addresses are four bytes, relative to their own place.
        addFrameEntry(new Encoder()
                .u32(0)
                .u8(1)
                .terminated("zR")
                .bytes(factors)
                .u8(1)
                .u8(0x1b)
                .bytes(rules));
    }

    /** Adds the next function; the last is the entry point. */
    TinyElf function(Encoder code, byte[] rules) {
        int offset = TEXT_OFFSET + text.size();
        int name = string(KnownProgram.STACK.get(text.size() / KnownProgram.ROOM));
        symbols.u32(name).u8(0x12).u8(0).u16(1).u64(BASE + offset).u64(code.size()); // A global function in .text.
        addFrameEntry(new Encoder()
                .u32(frames.size() + 4)
                .u32(offset - (FRAMES_OFFSET + frames.size() + 8))
                .u32(code.size())
                .u8(0)
                .bytes(rules));
        text.bytes(code.toArray()).zeros(KnownProgram.ROOM - code.size());
        return this;
    }

    byte[] toArray() {
        int symbolsOffset = FRAMES_OFFSET + frames.zeros(8).size();
        int stringsOffset = symbolsOffset + symbols.size();
        Encoder sections = new Encoder().zeros(SECTION_SIZE);
        section(sections, ".text", 1, 6, TEXT_OFFSET, text).u32(0).u32(0).u64(4).u64(0);
        section(sections, ".eh_frame", 1, 2, FRAMES_OFFSET, frames)
                .u32(0)
                .u32(0)
                .u64(8)
                .u64(0);
        section(sections, ".symtab", 2, 0, symbolsOffset, symbols)
                .u32(STRINGS_SECTION)
                .u32(1)
                .u64(8)
                .u64(SYMBOL_SIZE);
        section(sections, ".strtab", 3, 0, stringsOffset, strings)
                .u32(0)
                .u32(0)
                .u64(1)
                .u64(0);
        strings.zeros(-strings.size() & 7);

        Encoder out = new Encoder()
                .u32(0x464c457f)
                .u8(2)
                .u8(1)
                .u8(1)
                .zeros(9)
                .u16(2)
                .u16(machine)
                .u32(1);
        out.u64(BASE + FRAMES_OFFSET - KnownProgram.ROOM)
                .u64(HEADER_SIZE)
                .u64((long) stringsOffset + strings.size())
                .u32(0);
        out.u16(HEADER_SIZE)
                .u16(SEGMENT_SIZE)
                .u16(2)
                .u16(SECTION_SIZE)
                .u16(STRINGS_SECTION + 1)
                .u16(STRINGS_SECTION);
        // One segment to read and execute, and a stack that is not executable.
        out.u32(1)
                .u32(5)
                .u64(0)
                .u64(BASE)
                .u64(BASE)
                .u64(symbolsOffset)
                .u64(symbolsOffset)
                .u64(0x10000);
        out.u32(0x6474e551).u32(6).zeros(SEGMENT_SIZE - 8);
        out.zeros(TEXT_OFFSET - out.size());
        for (Encoder part : List.of(text, frames, symbols, strings, sections)) {
            out.bytes(part.toArray());
        }
        return out.toArray();
    }

    private Encoder section(Encoder out, String name, int type, int flags, int offset, Encoder content) {
        return out.u32(string(name))
                .u32(type)
                .u64(flags)
                .u64(flags == 0 ? 0 : BASE + offset)
                .u64(offset)
                .u64(content.size());
    }

    private void addFrameEntry(Encoder body) {
        body.zeros(-(body.size() + 4) & 7);
        frames.u32(body.size()).bytes(body.toArray());
    }

    private int string(String value) {
        int at = strings.size();
        strings.terminated(value);
        return at;
    }
}
