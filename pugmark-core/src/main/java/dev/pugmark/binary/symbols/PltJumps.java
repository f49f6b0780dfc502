package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.elf.DynamicSegment;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.List;

/** Reads from the instructions of each PLT stub which slot it jumps through. */
final class PltJumps {
    private static final int A64_LANDING_PAD = 0xd503245f;
    private static final int A64_BRANCH = 0xd61f0220;
    private static final int A64_LONGEST = 24;
    private static final int S390_LONGEST = 32;

    record Stub(long address, int size) {}

    private final ElfFile elf;
    private final Isa isa;
    private final Section section;
    private final Bytes code;
    private final Long2ObjectOpenHashMap<Stub> found;

    private PltJumps(ElfFile elf, Isa isa, Section section, Long2ObjectOpenHashMap<Stub> found) {
        this.elf = elf;
        this.section = section;
        this.found = found;
        this.isa = isa;
        code = elf.content(section).withOrder(isa.codeOrder(elf.order()));
    }

    /** The header of a table may be among them; no relocation fills its slot. */
    static Long2ObjectOpenHashMap<Stub> bySlot(ElfFile elf, Isa isa) {
        Long2ObjectOpenHashMap<Stub> found = new Long2ObjectOpenHashMap<>();
        for (String name : List.of(".plt", ".plt.sec", ".plt.got", ".iplt")) {
            Section section = elf.sectionWithContent(name);
            if (section != null) {
                new PltJumps(elf, isa, section, found).read();
            }
        }
        // Nothing but its stub jumps through a slot of the PLT, so without section headers all the code can be
        // searched.
        for (Segment code : DynamicSegment.inPlaceOfSections(elf) == null ? List.<Segment>of() : elf.codeSegments()) {
            int skipped = (int) Math.min(-code.address() & 15, code.fileSize());
            Segment aligned = new Segment(
                    code.type(),
                    code.flags(),
                    code.offset() + skipped,
                    code.address() + skipped,
                    code.fileSize() - skipped,
                    0);
            new PltJumps(elf, isa, aligned.asSection(), found).read();
        }
        return found;
    }

    private void read() {
        switch (isa) {
            case X86_32, X86_64 -> readX86();
            case A64 -> readA64();
            case A32 -> readA32();
            case S390 -> readS390();
            default -> {}
        }
    }

    private void add(long slot, int start, int end) {
        found.put(slot, new Stub(section.address() + start, end - start));
    }

    private void readX86() {
        boolean isShort = code.length() >= 8
                && code.u8(0) != 0xf3
                && (section.name().equals(".plt.got") || (code.u16(0) == 0x25ff && code.u16(6) == 0x9066));
        int size = isShort ? 8 : 16;
        for (int stub = 0; stub + size <= code.length(); stub += size) {
            long slot = slotOfX86(stub, size);
            if (slot != 0) {
                add(slot, stub, stub + size);
            }
        }
    }

    private long slotOfX86(int stub, int size) {
        int at = stub + (code.u8(stub) == 0xf3 ? 4 : 0); // endbr
        at += size == 16 && code.u8(at) == 0x41 && code.u8(at + 1) == 0xbb ? 6 : 0; // mold's mov $index,%r11d
        at += code.u8(at) == 0xf2 ? 1 : 0; // bnd
        if (at + 6 > stub + size || code.u8(at) != 0xff) {
            return 0;
        }
        if (code.u8(at + 1) == 0x25) {
            return isa == Isa.X86_64 ? section.address() + at + 6 + code.i32(at + 2) : code.u32(at + 2);
        }
        DynamicSegment bare = code.u8(at + 1) == 0xa3 ? DynamicSegment.inPlaceOfSections(elf) : null;
        if (bare != null) {
            return bare.pltGot() + code.i32(at + 2);
        }
        Section got = elf.section(".got.plt") != null ? elf.section(".got.plt") : elf.section(".got");
        return code.u8(at + 1) == 0xa3 && got != null ? got.address() + code.i32(at + 2) : 0;
    }

    /** Perhaps {@code bti c}; then {@code adrp x16} and {@code ldr x17, [x16, #offset]}, up to {@code br x17}. */
    private void readA64() {
        for (int at = 0; at + 8 <= code.length(); at += 4) {
            int page = code.i32(at);
            int load = code.i32(at + 4);
            if ((page & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211) {
                long pages = (long) (page << 8 >> 13) << 2 | (page >>> 29 & 3);
                int end = at + 8;
                while (end < at + A64_LONGEST && code.contains(end, 4) && code.i32(end - 4) != A64_BRANCH) {
                    end += 4;
                }
                add(
                        ((section.address() + at) & -4096) + (pages << 12) + 8L * (load >>> 10 & 0xfff),
                        at > 0 && code.i32(at - 4) == A64_LANDING_PAD ? at - 4 : at,
                        end);
            }
        }
    }

    /** The slot's distance is added to ip piece by piece, or follows as a word. Thumb callers enter by {@code bx pc}. */
    private void readA32() {
        for (int at = 0; at + 12 <= code.length(); at += 4) {
            int start = at > 0 && code.u16(at - 4) == 0x4778 ? at - 4 : at;
            if (code.i32(at) == 0xe59fc004 && code.contains(at, 16)) {
                add((section.address() + at + 12 + code.i32(at + 12)) & 0xffff_ffffL, start, at + 16);
            } else if (code.i32(at) >>> 12 == 0xe28fc) {
                int slot = (int) section.address() + at + 8;
                for (int addition = 0xe28fc; code.contains(at, 8) && code.i32(at) >>> 12 == addition; at += 4) {
                    slot += Integer.rotateRight(code.i32(at) & 0xff, 2 * (code.i32(at) >> 8 & 15));
                    addition = 0xe28cc;
                }
                add(Integer.toUnsignedLong(slot + (code.i32(at) & 0xfff)), start, at + 4);
            }
        }
    }

    /** A stub starts with {@code larl %r1}, and is 16 or 32 bytes long. */
    private void readS390() {
        int next = code.length();
        for (int at = (code.length() - 16) & -16; at >= 0; at -= 16) {
            if (code.u16(at) == 0xc010) {
                add(section.address() + at + 2L * code.i32(at + 2), at, Math.min(next, at + S390_LONGEST));
                next = at;
            }
        }
    }
}
