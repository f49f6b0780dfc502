package dev.pugmark.binary.elf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.bytes.MappedFile;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The headers of an ELF file, and its content on demand. Safe for use by many threads. */
public final class ElfFile {
    public static final int RELOCATABLE = 1;
    public static final int EXECUTABLE = 2;
    public static final int CORE = 4;
    private static final int MAGIC = 0x7f454c46;
    private static final int EXTENDED_INDEX = 0xffff;

    /** Only short names are ever looked up, and a million sections can share one huge name. */
    private static final int LONGEST_SECTION_NAME = 256;

    private final MappedFile file;
    private final ByteOrder order;
    private final boolean is64Bit;
    private final int type;
    private final int machine;
    private final long entry;
    private final List<Segment> segments;
    private final List<Section> sections;
    private final Map<Integer, Bytes> unpacked = new ConcurrentHashMap<>();

    /** Throws {@link DamagedInputException} if the file is not ELF. */
    public ElfFile(MappedFile file) {
        if (!isElf(file)) {
            throw new DamagedInputException(file.name(), 0, "this is not an ELF file");
        }
        this.file = file;
        Bytes ident = file.slice(0, 16, ByteOrder.BIG_ENDIAN);
        is64Bit = ident.u8(4) == 2;
        order = ident.u8(5) == 2 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        Cursor header = file.slice(0, is64Bit ? 64 : 52, order).cursor(16);
        type = header.u16();
        machine = header.u16();
        header.skip(4);
        entry = header.unsigned(wordSize());
        long segmentsAt = header.unsigned(wordSize());
        long sectionsAt = header.unsigned(wordSize());
        header.skip(6); // The flags, and the size of this header.
        segments = readSegments(segmentsAt, header.u16(), header.u16());
        sections = readSections(sectionsAt, header.u16(), header.u16(), header.u16());
    }

    public static ElfFile open(Path path) {
        return new ElfFile(MappedFile.open(path));
    }

    public static boolean isElf(MappedFile file) {
        return file.size() >= 16 && file.slice(0, 4, ByteOrder.BIG_ENDIAN).i32(0) == MAGIC;
    }

    public MappedFile file() {
        return file;
    }

    public ByteOrder order() {
        return order;
    }

    public int wordSize() {
        return is64Bit ? 8 : 4;
    }

    public int type() {
        return type;
    }

    /** {@code e_machine}. */
    public int machine() {
        return machine;
    }

    public long entry() {
        return entry;
    }

    public List<Segment> segments() {
        return segments;
    }

    /** The segments that are loaded to be run. */
    public List<Segment> codeSegments() {
        List<Segment> code = new ArrayList<>();
        for (Segment segment : segments) {
            if (segment.type() == Segment.LOAD && segment.isExecutable() && segment.memorySize() > 0) {
                code.add(segment);
            }
        }
        return code;
    }

    /** Whether it is a separate debug file, which describes code that it does not hold. */
    public boolean isDebugOnly() {
        Section text = section(".text");
        return text != null && text.type() == Section.NOBITS;
    }

    public List<Section> sections() {
        return sections;
    }

    public @Nullable Section section(String name) {
        for (Section section : sections) {
            if (section.name().equals(name)) {
                return section;
            }
        }
        return null;
    }

    /** The named section if it has content here, also under its {@code .zdebug_} name. */
    public @Nullable Section sectionWithContent(String name) {
        Section section = section(name);
        if (section == null && name.startsWith(".debug_")) {
            section = section(".z" + name.substring(1));
        }
        return section == null || section.type() == Section.NOBITS ? null : section;
    }

    /** The named section's content, decompressed; empty if there is none. */
    public Bytes content(String name) {
        Section section = sectionWithContent(name);
        return section == null ? Bytes.EMPTY : content(section);
    }

    public Bytes content(Section section) {
        if (section.type() == Section.NOBITS) {
            return Bytes.EMPTY;
        }
        Bytes stored = file.slice(section.offset(), section.size(), order);
        if (section.isCompressed()) {
            return unpacked.computeIfAbsent(
                    section.index(), _ -> CompressedSections.unpack(stored, is64Bit, section.name()));
        }
        if (section.name().startsWith(".zdebug_")) {
            return unpacked.computeIfAbsent(section.index(), _ -> CompressedSections.unpackGnu(stored, section.name()));
        }
        return stored;
    }

    public Bytes content(Segment segment) {
        return file.slice(segment.offset(), segment.fileSize(), order);
    }

    /** The bytes from a link-time address to the end of its segment; empty if the file has none there. */
    public Bytes contentAt(long address) {
        for (Segment segment : segments) {
            long inside = address - segment.address();
            if (segment.type() == Segment.LOAD && inside >= 0 && inside < segment.fileSize()) {
                return file.slice(segment.offset() + inside, segment.fileSize() - inside, order);
            }
        }
        return Bytes.EMPTY;
    }

    /** The link-time address of a file offset, or -1 if no segment loads it. Each segment has its own bias. */
    public long addressOf(long fileOffset) {
        for (int i = 0; i < segments.size(); i++) {
            Segment segment = segments.get(i);
            long inside = fileOffset - segment.offset();
            if (segment.type() == Segment.LOAD && inside >= 0 && inside < segment.fileSize()) {
                return segment.address() + inside;
            }
        }
        return -1;
    }

    /** The file offset of a link-time address, or -1 if no segment loads it from the file. */
    public long offsetOf(long address) {
        for (Segment segment : segments) {
            if (segment.holds(address)) {
                return segment.offset() + address - segment.address();
            }
        }
        return -1;
    }

    /** Whether a segment covers a link-time address, with content or with zeros. */
    public boolean loads(long address) {
        for (Segment segment : segments) {
            if (segment.type() == Segment.LOAD
                    && Long.compareUnsigned(address - segment.address(), segment.memorySize()) < 0) {
                return true;
            }
        }
        return false;
    }

    public @Nullable BuildId buildId() {
        for (Section section : sections) {
            BuildId id = section.type() == Section.NOTE ? buildIdAt(section.offset(), section.size()) : null;
            if (id != null) {
                return id;
            }
        }
        for (Segment segment : segments) {
            BuildId id = segment.type() == Segment.NOTE ? buildIdAt(segment.offset(), segment.fileSize()) : null;
            if (id != null) {
                return id;
            }
        }
        return null;
    }

    private @Nullable BuildId buildIdAt(long offset, long size) {
        return file.contains(offset, size) ? Notes.buildId(file.slice(offset, size, order)) : null;
    }

    private List<Segment> readSegments(long at, int entrySize, int count) {
        List<Segment> read = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Bytes h = file.slice(at + (long) i * entrySize, entrySize, order);
            read.add(
                    is64Bit
                            ? new Segment(h.i32(0), h.i32(4), h.i64(8), h.i64(16), h.i64(32), h.i64(40))
                            : new Segment(h.i32(0), h.i32(24), h.u32(4), h.u32(8), h.u32(16), h.u32(20)));
        }
        return List.copyOf(read);
    }

    /** A file that was cut or stripped of its section headers still has usable segments. */
    private List<Section> readSections(long at, int entrySize, int statedCount, int statedNamesIndex) {
        if (at == 0 || entrySize < (is64Bit ? 64 : 40) || !file.contains(at, entrySize)) {
            return List.of();
        }
        Section first = readSection(0, at, entrySize, Bytes.EMPTY);
        long count = statedCount == 0 ? first.size() : statedCount;
        int namesIndex = statedNamesIndex == EXTENDED_INDEX ? first.link() : statedNamesIndex;
        if (namesIndex < 0 || namesIndex >= count || count > (file.size() - at) / entrySize) {
            return List.of();
        }
        HeapLimit.SECTIONS.check(count, file.name(), at);
        Section names = readSection(namesIndex, at, entrySize, Bytes.EMPTY);
        Bytes nameBytes = file.slice(names.offset(), names.size(), order);
        List<Section> read = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            read.add(readSection(i, at, entrySize, nameBytes));
        }
        return List.copyOf(read);
    }

    private Section readSection(int index, long tableAt, int entrySize, Bytes names) {
        Cursor header =
                file.slice(tableAt + (long) index * entrySize, entrySize, order).cursor(0);
        int word = wordSize();
        long nameAt = header.u32();
        String name = nameAt < names.length()
                ? names.string((int) nameAt, (int) Math.min(LONGEST_SECTION_NAME, names.length() - nameAt))
                : "";
        int sectionType = header.i32();
        long sectionFlags = header.unsigned(word);
        long address = header.unsigned(word);
        long offset = header.unsigned(word);
        long size = header.unsigned(word);
        int link = header.i32();
        int info = header.i32();
        long alignment = header.unsigned(word);
        return new Section(
                index,
                name,
                sectionType,
                sectionFlags,
                address,
                offset,
                size,
                link,
                info,
                alignment,
                header.unsigned(word));
    }

    /** For a file that the user names, and whose every part is needed. */
    public ElfFile requireWhole() {
        for (Segment segment : segments) {
            if (segment.type() == Segment.LOAD
                    && segment.fileSize() > 0
                    && !file.contains(segment.offset(), segment.fileSize())) {
                throw file.cutShort(segment.offset() + segment.fileSize());
            }
        }
        return this;
    }
}
