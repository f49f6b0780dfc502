package dev.pugmark.cli.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.PugmarkException;
import dev.pugmark.arch.Architecture;
import dev.pugmark.arch.RuleTable;
import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.cfi.CallFrameTable;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.Main;
import dev.pugmark.demangle.Demangler;
import dev.pugmark.dwarf.DebugInfo;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Section;
import dev.pugmark.jit.JitDump;
import dev.pugmark.jit.PerfMap;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.sframe.SFrameTable;
import dev.pugmark.symbols.ElfSymbols;
import dev.pugmark.symbols.PltStubs;
import dev.pugmark.symbols.SymbolTable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The parsers, each with a way to make it read some bytes. Whatever it throws, other than our own error, is a bug. */
enum Parser {
    PERF_DATA,
    ELF,
    DWARF,
    SFRAME,
    JITDUMP,
    DEMANGLERS,
    PT,
    ETM,
    SPE,
    EVENT_SYNTAX,
    TEXT_DUMPS,
    SNAPSHOTS;

    private static final int ADDRESSES = 64;
    private static final Architecture X86 = requireNonNull(Architecture.forElfMachine(62));

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static Parser labelled(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    /** {@code folder} has been given to {@link Seeds}. */
    void read(byte[] input, Path folder) throws IOException {
        try {
            switch (this) {
                case PERF_DATA -> {
                    Path file = Files.write(folder.resolve("input"), input);
                    List<List<String>> commands = List.of(
                            List.of("script", "--show-mmap-events"),
                            List.of("report", "--stdio"),
                            List.of("script", "-D"),
                            List.of("report", "--header", "--stdio"));
                    run(commands.get(input.length % commands.size()), "-i", file, "--symfs", folder, "--jobs", 1);
                }
                case ELF -> readElf(new ElfFile(fileOf(input)));
                case DWARF -> readDwarf(new ElfFile(fileOf(input)));
                case SFRAME -> readRules(new SFrameTable(bytesOf(input), 0x2000, X86));
                case JITDUMP -> readJit(input);
                case DEMANGLERS -> Demangler.demangle(new String(input, ISO_8859_1));
                case PT ->
                    flow(
                            input,
                            folder,
                            "--pt",
                            Files.write(folder.resolve("input"), input),
                            "--image",
                            folder.resolve("x86") + "@1000");
                case ETM ->
                    flow(
                            input,
                            folder,
                            "-i",
                            Files.write(folder.resolve("input"), input),
                            "--image",
                            folder.resolve("arm") + "@1000");
                case SPE ->
                    run(
                            List.of("script"),
                            "-i",
                            Seeds.aroundSpe(input).writeTo(folder.resolve("input")),
                            "--symfs",
                            folder,
                            "--jobs",
                            1);
                case EVENT_SYNTAX ->
                    new EventParser(new EventCatalog(new Sysfs(folder.resolve("sys")), null))
                            .parse(new String(input, UTF_8));
                case TEXT_DUMPS -> {
                    Path text = Files.write(folder.resolve("input"), input);
                    run(List.of("explain"), "--pt", text, "--image", text, "--kallsyms", text);
                }
                case SNAPSHOTS -> {
                    Files.write(folder.resolve("snapshot.ini"), input);
                    flow(input, folder, "--arm-snapshot", folder);
                }
            }
        } catch (PugmarkException e) {
            assertThat(e.getMessage()).isNotBlank();
        }
    }

    private static void flow(byte[] input, Path folder, Object... flags) {
        String format = List.of("count", "calls", "text", "packets", "ranges").get(input.length % 5);
        run(List.of("flow", "--format", format, "--jobs", "1", "--symfs", folder.toString()), flags);
    }

    private static void run(List<String> command, Object... flags) {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Main.run(
                Stream.concat(command.stream(), Stream.of(flags).map(Object::toString))
                        .toList(),
                new Console(InputStream.nullInputStream(), OutputStream.nullOutputStream(), err));
        String remarks = err.toString(UTF_8);
        if (remarks.contains("pugmark: internal error") || remarks.contains("pugmark: out of memory")) {
            throw new AssertionError(remarks.substring(Math.max(remarks.indexOf("pugmark: internal error"), 0)));
        }
    }

    private static void readElf(ElfFile elf) {
        elf.buildId();
        ElfSymbols symbols = ElfSymbols.of(elf, Section.SYMTAB);
        SymbolTable.Builder table = new SymbolTable.Builder();
        if (symbols != null) {
            symbols.addTo(table, elf);
        }
        PltStubs.addTo(table, elf, _ -> null);
        table.build().forEach((_, address) -> elf.contentAt(address));
        readRules(CallFrameTable.ehFrame(elf, X86));
        readRules(SFrameTable.of(elf, X86));
        elf.sections().forEach(elf::content);
    }

    private static void readDwarf(ElfFile elf) {
        DebugInfo.supplementOf(elf);
        DebugInfo info = new DebugInfo(elf, null);
        for (int i = 0; i < ADDRESSES; i++) {
            info.framesAt(elf.entry() + 3L * i);
        }
        readRules(CallFrameTable.debugFrame(elf, X86));
    }

    private static void readRules(RuleTable table) {
        if (table != null) {
            IntStream.range(0, ADDRESSES).forEach(i -> table.ruleAt(0x1000 + 3L * i));
            table.forEachRow((start, _, _) -> table.ruleAt(start));
        }
    }

    private static void readJit(byte[] input) {
        PerfMap.read(bytesOf(input)).at(0x1010);
        JitDump dump = new JitDump(fileOf(input));
        for (JitDump.Load load : dump.loads()) {
            dump.fileOffsetOf(load.address(), load.time());
            dump.codeAt(load.fileOffset());
            dump.sourceAt(load.fileOffset());
        }
    }

    private static Bytes bytesOf(byte[] input) {
        return Bytes.copyOf(input, ByteOrder.LITTLE_ENDIAN, "input");
    }

    private static MappedFile fileOf(byte[] input) {
        return MappedFile.of(bytesOf(input));
    }
}
