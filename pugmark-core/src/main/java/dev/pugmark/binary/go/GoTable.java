package dev.pugmark.binary.go;

import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code pclntab} of Go 1.18 and later, by link-time address. Safe for use by many threads. The look-ups throw
 * {@link DamagedInputException} where it is damaged.
 */
public final class GoTable {
    private static final int MAGIC_118 = 0xfffffff0;
    private static final int MAGIC_120 = 0xfffffff1;
    private static final byte[] BUILD_INFO = "\377 Go buildinf:".getBytes(StandardCharsets.ISO_8859_1);
    private static final List<String> SECTIONS = List.of(".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro");

    /** Words of the runtime's {@code moduledata}. The base of the functions' data has moved from version to version. */
    private static final int TEXT_WORD = 22;

    private static final int FIRST_DATA_WORD = 38;
    private static final int LAST_DATA_WORD = 46;

    final boolean isOld;
    final int quantum;
    final Bytes names;
    final Bytes units;
    final Bytes files;
    final Bytes values;
    private final Bytes functions;
    private final int count;
    private final long text;
    private final long fileSize;
    private final Lazy<Bytes> functionData;

    private GoTable(ElfFile elf, Bytes table, long address) {
        int word = elf.wordSize();
        fileSize = elf.file().size();
        isOld = table.i32(0) == MAGIC_118;
        quantum = table.u8(6);
        names = table.slice(table.unsigned(8 + 3 * word, word));
        units = table.slice(table.unsigned(8 + 4 * word, word));
        files = table.slice(table.unsigned(8 + 5 * word, word));
        values = table.slice(table.unsigned(8 + 6 * word, word));
        functions = table.slice(table.unsigned(8 + 7 * word, word));
        count = functions.cursor(0).checkedCount(table.unsigned(8, word), 8);
        Bytes module = moduleOf(elf, address, address + table.unsigned(8 + 3 * word, word));
        text = module.length() > 0 ? module.unsigned(TEXT_WORD * word, word) : table.unsigned(8 + 2 * word, word);
        functionData = Lazy.kept(() -> findFunctionData(elf, module));
    }

    /** Null if it is not a Go program, or not one whose table we know. */
    public static @Nullable GoTable in(ElfFile elf) {
        for (Section section : isGo(elf) ? places(elf, SECTIONS) : List.<Section>of()) {
            Bytes content = elf.content(section);
            for (int at = 0; content.contains(at, 8); at += elf.wordSize()) {
                int magic = content.i32(at);
                if ((magic == MAGIC_118 || magic == MAGIC_120)
                        && content.u16(at + 4) == 0
                        && content.u8(at + 7) == elf.wordSize()) {
                    GoTable table = new GoTable(elf, content.slice(at), section.address() + at);
                    return table.text == 0 ? null : table;
                }
            }
        }
        return null;
    }

    private static boolean isGo(ElfFile elf) {
        if (!elf.sections().isEmpty()) {
            return elf.section(".go.buildinfo") != null;
        }
        return elf.segments().stream()
                .anyMatch(segment -> segment.type() == Segment.LOAD
                        && segment.isWritable()
                        && elf.content(segment).find(BUILD_INFO, 0) >= 0);
    }

    /** The sections with these names, or all that is loaded if the file has no section headers. */
    private static List<Section> places(ElfFile elf, List<String> names) {
        return elf.sections().isEmpty()
                ? elf.segments().reversed().stream()
                        .filter(segment -> segment.type() == Segment.LOAD)
                        .map(Segment::asSection)
                        .toList()
                : names.stream()
                        .map(elf::sectionWithContent)
                        .filter(Objects::nonNull)
                        .toList();
    }

    /** The function of this name; null if there is none. It reads all names, so ask for few. */
    public @Nullable GoFunction functionNamed(String name) {
        return IntStream.range(0, count)
                .mapToObj(this::function)
                .filter(function -> function.name().equals(name))
                .findFirst()
                .orElse(null);
    }

    public @Nullable GoFunction functionAt(long address) {
        int index = Bisection.last(count, i -> startOf(i) <= address);
        return index < 0 || address >= startOf(index + 1) ? null : function(index);
    }

    public List<GoFunction> functions() {
        return IntStream.range(0, count).mapToObj(this::function).toList();
    }

    /** What the offsets of inlining trees count from; empty if that was not found. */
    Bytes functionData() {
        return functionData.get();
    }

    private long startOf(int index) {
        return text + functions.u32(8 * index);
    }

    private GoFunction function(int index) {
        if (Long.compareUnsigned(startOf(index + 1) - startOf(index), fileSize) > 0) {
            throw functions.damaged(
                    8L * index, "a function of Go's table ends before its start, or is larger than the file");
        }
        return new GoFunction(this, startOf(index), startOf(index + 1), functions.slice(functions.u32(8 * index + 4)));
    }

    /** It begins with pointers to the table and to its names. Empty if the linker left those to relocations. */
    private static Bytes moduleOf(ElfFile elf, long table, long names) {
        int word = elf.wordSize();
        for (Section section : places(elf, List.of(".go.module", ".noptrdata", ".data"))) {
            Bytes data = elf.content(section);
            for (int at = 0; data.contains(at, (LAST_DATA_WORD + 1L) * word); at += word) {
                if (data.unsigned(at, word) == table && data.unsigned(at + word, word) == names) {
                    return data.slice(at);
                }
            }
        }
        return Bytes.EMPTY;
    }

    /** The file does not say where that word is, so it is the one with which every tried tree makes sense. */
    private Bytes findFunctionData(ElfFile elf, Bytes module) {
        List<GoFunction> tried = IntStream.range(0, count)
                .mapToObj(this::function)
                .filter(GoFunction::hasInlining)
                .limit(64)
                .toList();
        for (int index = FIRST_DATA_WORD; module.length() > 0 && index <= LAST_DATA_WORD; index++) {
            Bytes data = elf.contentAt(module.unsigned(index * elf.wordSize(), elf.wordSize()));
            if (tried.stream().allMatch(function -> function.hasTreeIn(data))) {
                return data;
            }
        }
        return Bytes.EMPTY;
    }
}
