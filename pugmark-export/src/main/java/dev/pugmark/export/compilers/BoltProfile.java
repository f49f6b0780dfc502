package dev.pugmark.export.compilers;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.symbols.ElfSymbols;
import dev.pugmark.binary.symbols.Symbol;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Branches in BOLT's pre-aggregated form, from which it finds the edges of its own blocks. Plain samples are in its
 * fdata form, since the other holds none before LLVM 21.
 */
final class BoltProfile {
    private final ChosenBinary binary;
    private final Consumer<Finding> remarks;
    private final TextBuffer out = new TextBuffer();

    BoltProfile(ChosenBinary binary, Consumer<Finding> remarks) {
        this.binary = binary;
        this.remarks = remarks;
    }

    TextBuffer toText() {
        ElfFile elf = binary.file().elf();
        refuseIf(
                elf.section(".bolt.org.text") != null || elf.section(".note.bolt_info") != null,
                elf.file().name() + " was made by BOLT, which needs a profile of the binary that it is given."
                        + " Record that one, or let perf2bolt translate the addresses");
        if (binary.hasBranches()) {
            putBranches();
        } else {
            putSamples();
        }
        remarks.accept(FindingKind.LEFT_OUT.about(
                "BOLT",
                binary.hasBranches()
                        ? "this is a pre-aggregated profile of branches; give it to llvm-bolt with -pa -p FILE"
                        : "this is a profile of plain samples; give it to llvm-bolt with -data FILE"));
        return out;
    }

    private void putBranches() {
        CountedCode counts = binary.counts();
        for (CountedCode.Branch branch : counts.branches()) {
            put('B', branch.from(), branch.to(), branch.count());
            out.put(' ').decimal(branch.mispredicted(), 0).put('\n');
        }
        List<CountedCode.Arrival> arrivals = counts.arrivals();
        long inner = 0;
        long outer = 0;
        for (int i = 0; i < arrivals.size(); i++) {
            CountedCode.Arrival range = arrivals.get(i);
            boolean isInner =
                    range.origin() != CountedCode.OUTSIDE && symbolAt(range.origin()) == symbolAt(range.first());
            inner += isInner ? range.count() : 0;
            outer += isInner ? 0 : range.count();
            if (i + 1 == arrivals.size()
                    || arrivals.get(i + 1).first() != range.first()
                    || arrivals.get(i + 1).last() != range.last()) {
                // After a return from elsewhere, BOLT also counts the edge from the call.
                putRange('F', range.first(), range.last(), inner);
                putRange('f', range.first(), range.last(), outer);
                inner = 0;
                outer = 0;
            }
        }
        if (arrivals.isEmpty()) {
            counts.passed().forEach(branch -> putRange('F', branch.from(), branch.next(), branch.count()));
        }
    }

    private void putRange(char kind, long first, long last, long count) {
        if (count > 0) {
            put(kind, first, last, count);
            out.put('\n');
        }
    }

    private void put(char kind, long from, long to, long count) {
        out.put(kind).put(' ').hex(orZero(from), 0).put(' ').hex(orZero(to), 0);
        out.put(' ').decimal(count, 0);
    }

    private long orZero(long offset) {
        long address = binary.addressOf(offset);
        return address == -1 ? 0 : address;
    }

    private @Nullable Symbol symbolAt(long offset) {
        return binary.image().names().symbolAt(binary.addressOf(offset));
    }

    private void putSamples() {
        Map<String, LongArrayList> locals = localSymbols();
        // BOLT weighs the samples of a block by the event that they count.
        out.put("no_lbr");
        binary.events().forEach(event -> out.put(' ').name(event.replace(' ', '_')));
        int start = out.put('\n').length();
        for (CountedCode.Hits hits : binary.counts().hits()) {
            long address = binary.addressOf(hits.offset());
            Symbol symbol = binary.file().symbols().at(address);
            if (symbol == null) {
                continue;
            }
            // BOLT numbers the local symbols of one name in the order of their addresses.
            LongArrayList namesakes = locals.get(symbol.rawName());
            int number = namesakes == null ? 0 : namesakes.indexOf(symbol.start()) + 1;
            out.put("1 ").name(symbol.rawName().replace("\\", "\\\\").replace(" ", "\\ "));
            out.put(number == 0 ? "" : "/" + number).put(' ').hex(address - symbol.start(), 0);
            out.put(' ').decimal(hits.count(), 0).put('\n');
        }
        refuseIf(
                out.length() == start,
                "the profile would be empty: no sample is in a symbol of "
                        + binary.file().elf().file().name() + ". BOLT needs a binary that is not stripped");
    }

    private Map<String, LongArrayList> localSymbols() {
        ElfFile debug = binary.file().debugFile();
        ElfSymbols symbols = ElfSymbols.of(binary.file().elf(), Section.SYMTAB);
        symbols = symbols != null || debug == null ? symbols : ElfSymbols.of(debug, Section.SYMTAB);
        Map<String, LongArrayList> locals = new HashMap<>();
        if (symbols != null) {
            symbols.forEachLocal((name, address) ->
                    locals.computeIfAbsent(name, _ -> new LongArrayList(1)).add(address));
        }
        locals.values().forEach(addresses -> addresses.sort(Long::compareUnsigned));
        return locals;
    }
}
