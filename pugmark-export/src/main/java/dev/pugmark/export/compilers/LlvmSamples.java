package dev.pugmark.export.compilers;

import static dev.pugmark.base.bytes.Failures.refuseIf;
import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.Disassembly;
import dev.pugmark.analysis.annotate.FunctionCode;
import dev.pugmark.analysis.annotate.Listing;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.dwarf.CompilerPosition;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.symbols.Symbol;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * LLVM's sample profile as text. A line counts as its busiest instruction does, and a function's total is in bytes of
 * code that ran, as clang's thresholds expect. The lines of a function that never ran are there with 0.
 */
final class LlvmSamples {
    /** Parts that a compiler moved out of a function, and that no call enters. */
    private static final Pattern COLD_PART = Pattern.compile("(.+)\\.(cold|__part\\.\\d+|eh)(\\.\\d+)?");
    /** What LLVM adds to a name after it has read the profile. */
    private static final Pattern LATE_SUFFIX = Pattern.compile("(?<=.)(\\.part\\.[^.]*)?(\\.llvm\\.[^.]*)?$");

    /** What LLVM's reader would take for an indent, a comment, a context, a count, or the end of a call's target. */
    private static final Pattern SYNTAX = Pattern.compile("^[ #\\[:\\d]|:(?=\\d+ )");

    private final ChosenBinary binary;
    private final CountedCode counts;
    private final Consumer<Finding> remarks;
    private final DebugInfo dwarf;
    private final Discriminators discriminators;
    private final Disassembly disassembly = new Disassembly(null, List.of());
    private final Map<String, FunctionSamples> functions = new HashMap<>();
    private final Map<String, String> names = new HashMap<>();
    private long described;
    private long undescribed;
    private boolean hasDiscriminators;
    private boolean hasFirstLines;

    LlvmSamples(ChosenBinary binary, Consumer<Finding> remarks) {
        this.binary = binary;
        this.remarks = remarks;
        counts = binary.counts();
        dwarf = binary.file()
                .debugInfo()
                .orElseThrow(() -> new PugmarkException(fileName()
                        + " has no line table, and LLVM's profile is by line. Build it with -g, or with -gline-tables-only"
                        + " -fdebug-info-for-profiling, and record again; or put its debug file under --symfs DIR"));
        discriminators = new Discriminators(
                binary.file().symbols().addressOf("__llvm_fs_discriminator__").isPresent());
    }

    TextBuffer toText() {
        List<CountedCode.Range> stretches = counts.stretches();
        if (stretches.isEmpty()) {
            addEstimates();
        } else {
            for (FunctionCode function : functionsIn(stretches)) {
                Listing listing = disassembly.outlineOf(function);
                for (Instruction instruction : listing.instructions()) {
                    long offset = function.offset()
                            + instruction.address()
                            - function.first().address();
                    addInstruction(instruction, counts.executions(offset));
                }
            }
        }
        for (CountedCode.Branch branch : binary.hasBranches() ? counts.branches() : List.<CountedCode.Branch>of()) {
            long count = branch.count() * (stretches.isEmpty() ? BlockEstimate.SCALE : 1);
            addCall(binary.addressOf(branch.from()), binary.addressOf(branch.to()), count, true);
        }
        judge();
        TextBuffer out = new TextBuffer();
        functions.values().stream()
                // Every unit has functions of these names, and their samples would be mixed.
                .filter(function ->
                        !function.name.startsWith("__cxx_global_var_init") && !function.name.startsWith("__tls_init"))
                .sorted(Comparator.comparingLong((FunctionSamples function) -> -function.total)
                        .thenComparing(function -> function.name))
                .forEach(function -> function.write(out));
        return out;
    }

    /** With their cold parts. */
    private List<FunctionCode> functionsIn(List<CountedCode.Range> stretches) {
        SortedMap<Long, FunctionCode> found = new TreeMap<>();
        Map<String, FunctionCode> byName = new HashMap<>();
        FunctionCode last = null;
        for (CountedCode.Range stretch : stretches) {
            for (long at = stretch.first(); at - stretch.last() <= 0; ) {
                if (last == null || Long.compareUnsigned(at - last.offset(), last.size()) >= 0) {
                    last = FunctionCode.around(binary.image().locate(at));
                }
                if (last == null || last.size() == 0) {
                    at++;
                    continue;
                }
                Symbol symbol = found.putIfAbsent(last.offset(), last) == null
                        ? last.first().symbol()
                        : null;
                if (symbol != null) {
                    byName.put(symbol.rawName(), last);
                }
                at = last.offset() + last.size();
            }
        }
        binary.file().symbols().forEach((name, address) -> {
            Matcher part = name.indexOf('.') < 0 ? null : COLD_PART.matcher(name);
            FunctionCode owner = part != null && part.matches() ? byName.get(part.group(1)) : null;
            FunctionCode cold = owner == null
                    ? null
                    : FunctionCode.around(binary.image()
                            .locate(owner.offset() + address - owner.first().address()));
            if (cold != null) {
                found.putIfAbsent(cold.offset(), cold);
            }
        });
        return List.copyOf(found.values());
    }

    private void addEstimates() {
        Long2LongOpenHashMap samples = new Long2LongOpenHashMap();
        List<CountedCode.Range> places = new ArrayList<>();
        for (CountedCode.Hits hits : counts.hits()) {
            samples.put(binary.addressOf(hits.offset()), hits.count());
            places.add(new CountedCode.Range(hits.offset(), hits.offset(), hits.count()));
        }
        for (FunctionCode function : functionsIn(places)) {
            Listing listing = disassembly.outlineOf(function);
            List<Instruction> code = listing.instructions();
            long[] estimates = BlockEstimate.of(
                    listing,
                    code.stream().mapToLong(one -> samples.get(one.address())).toArray());
            for (int i = 0; i < code.size(); i++) {
                Instruction instruction = code.get(i);
                addInstruction(instruction, estimates[i]);
                boolean isCall = instruction.kind() == BranchKind.CALL || instruction.kind() == BranchKind.JUMP;
                if (isCall && estimates[i] > 0 && !binary.hasBranches()) {
                    addCall(instruction.address(), instruction.target(), estimates[i], false);
                }
            }
            String name = code.isEmpty() || binary.hasBranches()
                    ? null
                    : entryAt(code.getFirst().address());
            if (name != null) {
                functions.computeIfAbsent(name, FunctionSamples::new).entries += estimates[0];
            }
        }
        remarks.accept(FindingKind.LEFT_OUT
                .about(
                        "the counts",
                        "the counts are estimated from samples, as no ranges between branches were recorded")
                .remedy(". Where the processor has branch records, record -b gives better ones"));
    }

    private void addInstruction(Instruction instruction, long count) {
        List<CompilerPosition> frames = framesAt(instruction.address());
        if (frames.isEmpty()) {
            undescribed += count;
            return;
        }
        described += count;
        int discriminator = frames.getFirst().discriminator();
        hasDiscriminators |= discriminator != 0;
        hasFirstLines |= frames.getLast().firstLine() != 0;
        FunctionSamples.Line line = lineOf(frames, count * instruction.length());
        line.count = Math.max(line.count, count * discriminators.copies(discriminator));
    }

    private void addCall(long from, long to, long count, boolean countsEntry) {
        String callee = entryAt(to);
        if (callee == null) {
            return;
        }
        List<CompilerPosition> frames = framesAt(from);
        if (!frames.isEmpty()) {
            lineOf(frames, 0).targets.merge(callee, count, Long::sum);
        }
        if (countsEntry) {
            functions.computeIfAbsent(callee, FunctionSamples::new).entries += count;
        }
    }

    /** The function that starts at an address. */
    private @Nullable String entryAt(long address) {
        Symbol symbol = address == -1 ? null : binary.file().symbols().at(address);
        if (symbol == null
                || symbol.start() != address
                || COLD_PART.matcher(symbol.rawName()).matches()) {
            return null;
        }
        List<CompilerPosition> frames = framesAt(address);
        return frames.isEmpty() ? null : nameOf(frames.getLast());
    }

    /** Adds {@code bytes} to the total of each function on the way. */
    private FunctionSamples.Line lineOf(List<CompilerPosition> frames, long bytes) {
        FunctionSamples function = functions.computeIfAbsent(nameOf(frames.getLast()), FunctionSamples::new);
        for (int i = frames.size() - 1; ; i--) {
            CompilerPosition frame = frames.get(i);
            long place =
                    FunctionSamples.place(frame.line(), frame.firstLine(), discriminators.block(frame.discriminator()));
            function.total += bytes;
            if (i == 0) {
                return function.lineAt(place);
            }
            function = function.inlinedAt(place, nameOf(frames.get(i - 1)));
        }
    }

    /** Innermost first, without those that have no name and all inside them. */
    private List<CompilerPosition> framesAt(long address) {
        List<CompilerPosition> frames = address == -1 ? List.of() : dwarf.compilerPositionsAt(address);
        int first = frames.size();
        while (first > 0
                && !Objects.toString(frames.get(first - 1).function(), "").isEmpty()) {
            first--;
        }
        return frames.subList(first, frames.size());
    }

    private String nameOf(CompilerPosition frame) {
        return names.computeIfAbsent(
                requireNonNull(frame.function()),
                name -> SYNTAX.matcher(LATE_SUFFIX.matcher(name).replaceFirst(""))
                        .replaceAll(found ->
                                "\\\\x" + Integer.toHexString(found.group().charAt(0))));
    }

    private void judge() {
        disassembly.findings().forEach(remarks);
        String flags = "Build it with -g, or with -gline-tables-only -fdebug-info-for-profiling, and record again";
        refuseIf(
                described == 0,
                "the profile would be empty: " + fileName() + " has no line table for the code that ran. " + flags);
        refuseIf(
                !hasFirstLines,
                fileName() + " does not say at which lines its functions begin, and LLVM counts from there. " + flags);
        if (undescribed * 20 > described + undescribed) {
            remarks.accept(FindingKind.DEBUG_INFO_ABSENT
                    .about(
                            fileName(),
                            Numbers.percent(undescribed, described + undescribed) + " of what ran in " + fileName()
                                    + " has no line table")
                    .consequence(", and is not in the profile"));
        }
        if (binary.file().elf().section(".pseudo_probe") != null) {
            remarks.accept(FindingKind.LEFT_OUT
                    .that(fileName(), " has pseudo-probes, but this profile is by line")
                    .remedy(". Build without -fpseudo-probe-for-profiling, or use llvm-profgen"));
        } else if (!hasDiscriminators) {
            remarks.accept(
                    FindingKind.LEFT_OUT
                            .that(fileName(), " has no discriminators in the code that ran")
                            .consequence(", so the blocks of one line share a count")
                            .remedy(
                                    ". clang writes them with -fdebug-info-for-profiling, and rustc with -Zdebug-info-for-profiling"));
        }
    }

    private String fileName() {
        return binary.file().elf().file().name();
    }
}
