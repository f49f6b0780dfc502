package dev.pugmark.export.compilers;

import dev.pugmark.analysis.branches.BinaryCode;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Image;
import dev.pugmark.trace.flow.Block;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Ranges, sampled addresses and branches by their offsets in the file, as simpleperf's inject writes them. */
final class AutoFdoText {
    private final ChosenBinary binary;
    private final CountedCode counts;
    private final TextBuffer out = new TextBuffer();

    private record Pair(long from, long to) implements Comparable<Pair> {
        @Override
        public int compareTo(Pair other) {
            return from != other.from ? Long.compareUnsigned(from, other.from) : Long.compareUnsigned(to, other.to);
        }
    }

    AutoFdoText(ChosenBinary binary) {
        this.binary = binary;
        counts = binary.counts();
    }

    TextBuffer toText() {
        put(ranges(), "-");
        List<CountedCode.Hits> hits = counts.hits().stream()
                .filter(some -> inFile(some.offset()) != -1)
                .toList();
        out.decimal(hits.size(), 0).put('\n');
        hits.forEach(some -> out.hex(inFile(some.offset()), 0)
                .put(':')
                .decimal(some.count(), 0)
                .put('\n'));
        put(branches(), "->");
        BuildId id = binary.image().buildId();
        out.put("// build_id: 0x").put(id == null ? "0".repeat(2 * BuildId.MOST_BYTES_RECORDED) : id.padded());
        return out.put("\n// ").name(binary.image().path()).put("\n\n");
    }

    /** A trace's end at every branch, taken or not. */
    private SortedMap<Pair, Long> ranges() {
        List<CountedCode.Passed> passed = counts.isFrom(CountedCode.Source.TRACE) ? counts.passed() : List.of();
        SortedMap<Pair, Long> all = new TreeMap<>();
        for (CountedCode.Range range : counts.ranges()) {
            long first = range.first();
            int i = Bisection.last(
                    passed.size(), at -> Long.compareUnsigned(passed.get(at).from(), range.first()) < 0);
            while (++i < passed.size() && Long.compareUnsigned(passed.get(i).next(), range.last()) <= 0) {
                add(all, first, inFile(passed.get(i).from()), range.count());
                first = passed.get(i).next();
            }
            add(all, first, inFile(range.last()), range.count());
        }
        return all;
    }

    /** Of a trace, one that returns or leaves the binary goes to 0. The readers use only the targets of calls. */
    private SortedMap<Pair, Long> branches() {
        boolean isTrace = counts.isFrom(CountedCode.Source.TRACE);
        BinaryCode code = isTrace ? BinaryCode.of(binary.image()) : null;
        SortedMap<Pair, Long> all = new TreeMap<>();
        for (CountedCode.Branch branch : counts.branches()) {
            Block block = code == null || branch.from() == CountedCode.OUTSIDE ? null : code.blockAt(branch.from());
            long to = block != null && block.count == 1 && block.kind == BranchKind.RETURN ? -1 : inFile(branch.to());
            add(all, branch.from(), isTrace && to == -1 ? 0 : to, branch.count());
        }
        return all;
    }

    private void add(SortedMap<Pair, Long> all, long offset, long toInFile, long count) {
        if (inFile(offset) != -1 && toInFile != -1) {
            all.merge(new Pair(inFile(offset), toInFile), count, Long::sum);
        }
    }

    /** -1 if the file does not have it. */
    private long inFile(long offset) {
        if (binary.image().kind() != Image.Kind.KERNEL || offset == CountedCode.OUTSIDE) {
            return offset;
        }
        long address = binary.addressOf(offset);
        ElfFile elf = binary.file().elf();
        Section text = elf.type() == ElfFile.RELOCATABLE ? elf.section(".text") : null;
        for (Segment segment : elf.codeSegments()) {
            if (segment.holds(address)) {
                return address - segment.address() + segment.offset();
            }
        }
        return text == null || address == -1 ? -1 : text.offset() + address;
    }

    private void put(SortedMap<Pair, Long> pairs, String joint) {
        out.decimal(pairs.size(), 0).put('\n');
        pairs.forEach((pair, count) -> out.hex(pair.from, 0)
                .put(joint)
                .hex(pair.to, 0)
                .put(':')
                .decimal(count, 0)
                .put('\n'));
    }
}
