package dev.pugmark.stack.unwind;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordReader;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.testkit.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The samples of a recording of one program, with mappings whose files a test can alter. */
final class RecordedSamples {
    record Sample(int tid, long time, Bytes bytes, int registersAt, int stackAt, int stackSize) {}

    private record Region(MmapRecord mapping, ElfFile elf, UnwindTables tables) implements CodeRegion {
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
    final long registerMask;

    RecordedSamples(String corpusCase) {
        Path recording = Prerequisites.corpus("unwind/" + corpusCase + "/perf.data.zst");
        root = Prerequisites.corpus("unwind/" + corpusCase + "/symfs");
        arch = requireNonNull(Architectures.named(corpusCase.substring(0, corpusCase.indexOf('-'))));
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
                            sample.tid, sample.time, bytes, sample.userRegistersAt, sample.stackAt, sample.stackSize));
                } else if (record.type == RecordType.MMAP2
                        && MmapRecord.read(bytes).isExecutable()) {
                    mappings.addFirst(MmapRecord.read(bytes)); // it may cover a part of an older one
                }
            }
        }
    }

    CodeMap code(Function<Path, ElfFile> opener, Consumer<Finding> warnings) {
        List<Region> regions = new ArrayList<>();
        for (MmapRecord mapping : mappings) {
            Path file = Path.of(root.toString(), mapping.path());
            if (Files.isRegularFile(file)) {
                ElfFile elf = opener.apply(file);
                SymbolFunctions functions = new SymbolFunctions(elf);
                Path debug = Path.of(file + ".debug");
                UnwindTables tables = new UnwindTables(
                        elf, () -> Files.exists(debug) ? ElfFile.open(debug) : null, functions, warnings);
                regions.add(new Region(mapping, elf, tables));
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

    static List<Long> addresses(UnwoundStack stack) {
        return IntStream.range(0, stack.size()).mapToObj(stack::address).toList();
    }
}
