package dev.pugmark.unwind;

import static java.util.Objects.requireNonNull;

import dev.pugmark.arch.Architecture;
import dev.pugmark.bytes.Bytes;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.perfdata.Event;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.perfdata.RawRecord;
import dev.pugmark.perfdata.RecordReader;
import dev.pugmark.records.AttrField;
import dev.pugmark.records.MmapRecord;
import dev.pugmark.records.RecordType;
import dev.pugmark.records.SampleReader;
import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;

/** The samples of a recording of one program, with mappings whose files a test can alter. */
final class RecordedSamples {
    /** {@code names} are outermost first. */
    record Stack(Sample sample, List<String> names, StackEnd end) {
        /** Without the frames whose names are not among {@code kept}. */
        String folded(Set<String> kept) {
            return names.stream().filter(kept::contains).collect(Collectors.joining(";"));
        }
    }

    record Sample(int tid, long time, boolean isInKernel, Bytes bytes, int registersAt, int stackAt, int stackSize) {}

    private record Region(MmapRecord mapping, ElfFile elf, SymbolFunctions functions, UnwindTables tables)
            implements CodeRegion {
        @Override
        public long linkAddress(long address) {
            return elf.addressOf(address - mapping.start() + mapping.fileOffset());
        }

        @Override
        public boolean isGenerated() {
            return false;
        }
    }

    final Architecture arch;
    final List<Sample> samples = new ArrayList<>();
    private final Path root;
    private final List<MmapRecord> mappings = new ArrayList<>();
    private long registerMask;

    RecordedSamples(String corpusCase) {
        this(
                Prerequisites.corpus("unwind/" + corpusCase + "/perf.data.zst"),
                Prerequisites.corpus("unwind/" + corpusCase + "/symfs"),
                requireNonNull(Architecture.forName(corpusCase.substring(0, corpusCase.indexOf('-')))));
    }

    RecordedSamples(Path recording, Path root, Architecture arch) {
        this.root = root;
        this.arch = arch;
        try (PerfData data = PerfData.open(recording);
                RecordReader reader = data.inFileOrder()) {
            Event event = data.header().events().list().getFirst();
            registerMask = event.attr().get(AttrField.SAMPLE_REGS_USER);
            SampleReader sample = new SampleReader();
            while (reader.next()) {
                RawRecord record = reader.record();
                Bytes bytes = Bytes.copyOf(record.bytes.toArray(record.at, record.size), data.order(), "sample");
                if (record.type == RecordType.SAMPLE) {
                    sample.read(bytes, 0, event.layout());
                    samples.add(new Sample(
                            sample.tid,
                            sample.time,
                            sample.ip < 0,
                            bytes,
                            sample.userRegistersAt,
                            sample.stackAt,
                            sample.stackSize));
                } else if (record.type == RecordType.MMAP2
                        && MmapRecord.read(bytes).isExecutable()) {
                    mappings.addFirst(MmapRecord.read(bytes)); // it may cover a part of an older one
                }
            }
        }
    }

    CodeMap code(Function<Path, ElfFile> opener, Consumer<String> warnings) {
        List<Region> regions = new ArrayList<>();
        for (MmapRecord mapping : mappings) {
            Path file = Path.of(root.toString(), mapping.path());
            if (Files.isRegularFile(file)) {
                ElfFile elf = opener.apply(file);
                SymbolFunctions functions = new SymbolFunctions(elf);
                Path debug = Path.of(file + ".debug");
                UnwindTables tables = new UnwindTables(
                        elf, () -> Files.exists(debug) ? ElfFile.open(debug) : null, functions, warnings);
                regions.add(new Region(mapping, elf, functions, tables));
            }
        }
        return address -> regions.stream()
                .filter(region -> Long.compareUnsigned(address - region.mapping.start(), region.mapping.length()) < 0)
                .findFirst()
                .orElse(null);
    }

    StackEnd unwind(Unwinder unwinder, Sample sample, int stackSize, CodeMap code, UnwoundStack out) {
        return unwinder.unwind(registerMask, sample.bytes, sample.registersAt, sample.stackAt, stackSize, code, out);
    }

    List<Stack> stacks(Set<UnwindMethod> methods) {
        CodeMap code = code(ElfFile::open, Assertions::fail);
        Unwinder unwinder = new Unwinder(arch, methods);
        UnwoundStack out = new UnwoundStack();
        List<Stack> stacks = new ArrayList<>();
        for (Sample sample : samples) {
            StackEnd end = unwind(unwinder, sample, sample.stackSize, code, out);
            List<String> names = new ArrayList<>();
            for (int i = out.size() - 1; i >= 0; i--) {
                long address = out.address(i) - (out.isReturnAddress(i) ? 1 : 0);
                String name = code.regionAt(address) instanceof Region region
                        ? region.functions.nameAt(region.linkAddress(address))
                        : null;
                names.add(name == null ? "[unknown]" : name);
            }
            stacks.add(new Stack(sample, names, end));
        }
        return stacks;
    }

    /** Every stack that the corpus's workload can have. */
    static List<String> legalStacks() throws IOException {
        return Files.readAllLines(Prerequisites.corpus("unwind/legal.folded"));
    }

    static Set<String> namesIn(List<String> foldedStacks) {
        return foldedStacks.stream()
                .flatMap(stack -> Stream.of(stack.split(";", -1)))
                .collect(Collectors.toSet());
    }

    static List<Long> addresses(UnwoundStack stack) {
        return IntStream.range(0, stack.size()).mapToObj(stack::address).toList();
    }
}
