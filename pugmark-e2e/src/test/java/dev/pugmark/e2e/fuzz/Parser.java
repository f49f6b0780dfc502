package dev.pugmark.e2e.fuzz;

import static dev.pugmark.e2e.fuzz.Commands.replace;
import static dev.pugmark.e2e.fuzz.Commands.run;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.cfi.CallFrameTable;
import dev.pugmark.binary.demangle.Demangler;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.dwarf.SplitFiles;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.binary.elf.ModuleText;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.go.GoCalls;
import dev.pugmark.binary.go.GoFunction;
import dev.pugmark.binary.go.GoRules;
import dev.pugmark.binary.go.GoTable;
import dev.pugmark.binary.jit.JitDump;
import dev.pugmark.binary.jit.PerfMap;
import dev.pugmark.binary.sframe.SFrameTable;
import dev.pugmark.binary.symbols.ElfSymbols;
import dev.pugmark.binary.symbols.PltStubs;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.machine.image.Vmlinux;
import dev.pugmark.stack.unwind.SymbolFunctions;
import dev.pugmark.stack.unwind.UnwindTables;
import dev.pugmark.trace.patch.KernelFile;
import dev.pugmark.trace.patch.PatchSites;
import dev.pugmark.trace.patch.SecurityHooks;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.IntStream;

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
    ETM3,
    SPE,
    EVENT_SYNTAX,
    TEXT_DUMPS,
    SNAPSHOTS,
    JVM_MEMORY,
    GO,
    EXIDX,
    NOTES,
    TRACEPOINTS,
    KERNEL_PATCHES,
    VMLINUZ,
    ARCHIVES,
    TEXTS;

    private static final List<String> READERS = List.of(
            "script",
            "report --stdio",
            "script -D",
            "report --header --stdio --sort srcline,cpu,symbol_daddr,mem,node",
            "script -F +brstacksym,+uregs,+flags,+unwind,+srcline",
            "info",
            "flow --format calls");
    static final List<String> NOTE_READERS = List.of(
            "report --stdio --wall",
            "report --stdio --critical-path",
            "report --stdio --off-cpu --sort comm,sym,srcline",
            "script -F +unwind,+srcline",
            "script -D",
            "sched+latency",
            "sched+timehist",
            "view --no-open --wall -o -",
            "export --format firefox -o -",
            "export --format perfetto -o -",
            "info");
    private static final List<String> ARCHIVE_READERS = List.of("script", "report --stdio --sort srcline", "info");
    private static final String ON_INPUT = " -i FOLDER/input --jobs 1 --symfs FOLDER";
    private static final int ADDRESSES = 64;
    private static final int MOST_ROWS = 1 << 21;

    /** A valid table may have a million rows, which would leave the fuzzer no time for anything else. */
    private static final int QUICK_ROWS = Integer.getInteger("rows", Integer.MAX_VALUE);

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static Parser labelled(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    /** {@code folder} has been given to {@link Seeds}. */
    void read(byte[] input, Path folder) throws IOException {
        try {
            parse(input, folder);
        } catch (PugmarkException e) {
            assertThat(e.getMessage()).isNotBlank();
        }
    }

    /** As {@link #read}, but our own error gets through too. The length of a recording does not choose its reader. */
    void readIntact(byte[] seed, Path folder) throws IOException {
        if (this == PERF_DATA || this == NOTES) {
            run(folder, "script" + ON_INPUT, seed);
        } else {
            parse(seed, folder);
        }
    }

    private void parse(byte[] input, Path folder) throws IOException {
        switch (this) {
            case PERF_DATA -> runOneOf(READERS, folder, input);
            case ELF -> readElf(new ElfFile(fileOf(input)));
            case DWARF -> readDwarf(input);
            case SFRAME -> readSFrame(input);
            case JITDUMP -> readJit(input);
            case DEMANGLERS -> Demangler.demangle(new String(input, ISO_8859_1));
            case PT -> flow(folder, "--pt FOLDER/input --image FOLDER/x86@1000", input);
            case ETM -> flow(folder, "-i FOLDER/input --image FOLDER/arm@1000", input);
            case ETM3 -> flow(folder, "-i FOLDER/input --image FOLDER/a32@1000", input);
            case SPE ->
                run(
                        folder,
                        "script -i FOLDER/input --symfs FOLDER --jobs 1",
                        Seeds.aroundSpe(input).toFile());
            case EVENT_SYNTAX ->
                new EventParser(new EventCatalog(new Sysfs(folder.resolve("sys")), null))
                        .parse(new String(input, UTF_8));
            case TEXT_DUMPS -> explain(folder, new String(input, ISO_8859_1).split("\f", 3));
            case JVM_MEMORY -> JvmDamage.read(input, folder);
            case GO, EXIDX -> readSampled(input, folder);
            case NOTES -> runOneOf(NOTE_READERS, folder, input);
            case TRACEPOINTS -> {
                byte[] recording = RecordingSeeds.tracepoint(input).toFile();
                for (String reader : List.of("script", "report --stdio --sort trace", "export --format firefox -o -")) {
                    run(folder, reader + ON_INPUT, recording);
                }
            }
            case KERNEL_PATCHES, VMLINUZ -> readKernel(input, folder);
            case ARCHIVES -> runOneOf(ARCHIVE_READERS, folder, ArchiveInputs.archiveOf(input));
            case TEXTS -> TextInputs.read(input, folder);
            case SNAPSHOTS -> {
                replace(folder.resolve("snapshot.ini"), input);
                flow(folder, "--arm-snapshot FOLDER", input);
            }
        }
    }

    /** The parts are a packet dump, a listing and a kallsyms. */
    private static void explain(Path folder, String[] parts) throws IOException {
        replace(folder.resolve("listing"), parts[1 % parts.length].getBytes(ISO_8859_1));
        replace(folder.resolve("kallsyms"), parts[parts.length - 1].getBytes(ISO_8859_1));
        run(
                folder,
                "explain --pt FOLDER/input --image FOLDER/listing --kallsyms FOLDER/kallsyms",
                parts[0].getBytes(ISO_8859_1));
    }

    private static void flow(Path folder, String flags, byte[] input) throws IOException {
        String format = List.of("count", "calls", "text", "packets", "ranges", "text --packets")
                .get(input.length % 6);
        run(folder, "flow --format " + format + " --jobs 1 --symfs FOLDER " + flags, input);
    }

    private static void readSampled(byte[] input, Path folder) throws IOException {
        ElfFile elf = new ElfFile(fileOf(input));
        byte[] recording = SampledProgram.recording(input, elf, folder);
        try {
            run(folder, "script -F +srcline,+unwind" + ON_INPUT, recording);
        } catch (PugmarkException e) {
            throw new AssertionError("a damaged program may cut its stacks, but not end the command", e);
        }
        UnwindTables tables = new UnwindTables(elf, () -> null, new SymbolFunctions(elf), _ -> {});
        if (tables.architecture() != null) {
            readRules(tables.exceptionIndex());
            readRules(GoRules.of(elf, tables.architecture()));
        }
        GoTable table = GoTable.in(elf);
        for (GoFunction function : table == null ? List.<GoFunction>of() : table.functions()) {
            function.framesAt(function.start() + 12);
            new GoCalls(elf, table).checksStack(function);
        }
    }

    /** Each site under a few choices, and then the search for those that fit a trace. */
    private static void readKernel(byte[] input, Path folder) throws IOException {
        replace(folder.resolve("kernel"), input);
        ElfFile elf = Vmlinux.open(folder.resolve("kernel"));
        KernelFile file = new KernelFile(new Vmlinux(elf, null));
        PatchSites sites = new PatchSites(file, elf, KernelSeeds.SLIDE);
        for (int bits : new int[] {0, -1, 0x55555555, 0xaaaaaaaa, 0x33333333, 0x0f0f0f0f}) {
            sites.textFor(decision -> (bits >> decision.id & 1) * (decision.size() - 1));
        }
        SecurityHooks.slots(file, "");
        run(
                folder,
                "kernel+patches --all --pt FOLDER/input --vmlinux FOLDER/kernel --kaslr 200000",
                KernelSeeds.trace(file.textStart + KernelSeeds.SLIDE));
    }

    /** Its length chooses the reader of a recording. */
    private static void runOneOf(List<String> readers, Path folder, byte[] input) throws IOException {
        runReader(readers.get(input.length % readers.size()), folder, input);
    }

    static void runReader(String command, Path folder, byte[] input) throws IOException {
        run(folder, command + (command.matches("info|sched.*") ? " -i FOLDER/input" : ON_INPUT), input);
    }

    private static void readElf(ElfFile elf) {
        elf.buildId();
        Fingerprint.of(elf);
        ElfSymbols symbols = ElfSymbols.of(elf, Section.SYMTAB);
        SymbolTable.Builder table = new SymbolTable.Builder();
        if (symbols != null) {
            symbols.addTo(table, elf);
        }
        PltStubs.addTo(table, elf, _ -> null);
        table.build().forEach((_, address) -> elf.contentAt(address));
        UnwindTables tables = new UnwindTables(elf, () -> null, new SymbolFunctions(elf), _ -> {});
        if (tables.architecture() != null) {
            readRules(tables.ehFrameTable());
            readRules(tables.sframeTable());
            for (int i = 0; i < ADDRESSES; i += 4) {
                tables.trampolineRule(elf.entry() + i);
                tables.codeRule(elf.entry() + i);
                tables.pathRule(elf.entry() + i, i % 8 == 0);
            }
        }
        elf.sections().forEach(elf::content);
        ModuleText.of(elf);
    }

    /** The section's own fifth byte names its ABI. */
    private static void readSFrame(byte[] input) {
        int abi = input.length > 4 ? input[4] : 0;
        Architecture arch =
                requireNonNull(Architectures.named(abi == 4 ? "s390x" : abi == 1 || abi == 2 ? "aarch64" : "x86_64"));
        readRules(new SFrameTable(bytesOf(input), 0x2000, arch));
    }

    /** A second ELF file may follow the first, as its {@code .dwo} and its {@code .dwp}. */
    private static void readDwarf(byte[] input) {
        ElfFile elf = new ElfFile(fileOf(input));
        int second = new String(input, ISO_8859_1).indexOf("\177ELF", 1);
        ElfFile split = second < 0 ? elf : new ElfFile(fileOf(Arrays.copyOfRange(input, second, input.length)));
        DebugInfo.supplementOf(elf);
        DebugInfo info = new DebugInfo(elf, null, new SplitFiles() {
            @Override
            public ElfFile packageFile() {
                return split;
            }

            @Override
            public ElfFile unitFile(String path, long unitId, Predicate<ElfFile> holdsUnit) {
                return holdsUnit.test(split) ? split : null;
            }
        });
        for (int i = 0; i < ADDRESSES; i++) {
            info.framesAt(elf.entry() + 3L * i);
            info.compilerPositionsAt(elf.entry() + 3L * i);
            info.inlinedAt(elf.entry() + 3L * i);
            info.functionsDefined(elf.entry() + 3L * i, i % 2 == 0);
        }
        info.forEachSequence(_ -> {});
        Architecture arch = Architectures.forUnwinding(elf);
        readRules(arch == null ? null : CallFrameTable.debugFrame(elf, arch));
    }

    private static void readRules(RuleTable table) {
        if (table != null) {
            IntStream.range(0, ADDRESSES).forEach(i -> table.ruleAt(0x1000 + 3L * i));
            int[] rows = {0};
            table.forEachRow((start, _, _) -> {
                if (rows[0]++ < ADDRESSES) {
                    table.ruleAt(start);
                } else if (rows[0] > MOST_ROWS) {
                    throw new AssertionError("a small table has over " + MOST_ROWS + " rows");
                } else if (rows[0] > QUICK_ROWS) {
                    throw new PugmarkException("that is enough");
                }
            });
        }
    }

    private static void readJit(byte[] input) {
        // A map is text, and starts with a digit.
        if (input.length > 0 && Character.isDigit(input[0])) {
            new PerfMap(MappedFile.of(bytesOf(input)), bytesOf(input)).at(0x1010);
            return;
        }
        JitDump dump = new JitDump(fileOf(input));
        for (JitDump.Load load : dump.loads()) {
            dump.fileOffsetOf(load.address(), load.time());
            dump.codeAt(load.fileOffset());
            dump.ruleAt(load.address() + 1, requireNonNull(Architectures.named("x86_64")));
            dump.sourceAt(load.fileOffset());
        }
    }

    static Bytes bytesOf(byte[] input) {
        return Bytes.copyOf(input, ByteOrder.LITTLE_ENDIAN, "input");
    }

    static MappedFile fileOf(byte[] input) {
        return MappedFile.of(bytesOf(input));
    }
}
