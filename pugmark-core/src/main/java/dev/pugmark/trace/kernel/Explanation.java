package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.kernel.Divergence.Difference;
import dev.pugmark.trace.patch.Mechanism;
import dev.pugmark.trace.patch.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says, on one screen, what a {@link Divergence} found, why it happens and what to do. */
public final class Explanation {
    private static final int MOST_DIFFERENCES = 8;
    private static final int WIDTH = 100;
    private static final String INDENT = " ".repeat(14);

    private final @Nullable KernelPatches patches;

    private final Disassembler disassembler;
    private final StringBuilder text = new StringBuilder();

    private final Divergence found;

    public Explanation(Divergence found) {
        this.found = found;
        patches = found.patches;
        disassembler = found.disassembler;
    }

    /** With {@code listsAll}, the earlier differences are not cut short. */
    public String write(boolean listsAll) {
        Gap mismatch = found.mismatch;
        if (mismatch != null) {
            describe(mismatch);
        } else {
            describeAgreement(found.otherGap);
        }
        describeDoubts();
        listDifferences(
                mismatch == null ? "Silent differences" : "Earlier differences, which no packet shows", listsAll);
        if (found.readsLiveText) {
            text.append('\n');
            field(
                    "Compared with",
                    "the kernel's live text. To see where its code on disk differs, give --vmlinux FILE.");
        } else if (patches != null || (mismatch != null && mismatch.address() < 0)) {
            text.append('\n');
            field(
                    "To avoid it",
                    "record the live text with the trace: pugmark record does whenever it traces the kernel, and perf record does with --kcore.");
            field(
                    "For this one",
                    patches != null
                            ? "pugmark flow --packets with the same flags infers the patches, and lists each packet beside the instruction that used it."
                            : "pugmark flow --packets with the same flags lists each packet beside its instruction, up to here. To get further, give --vmlinux the kernel's own file: its tables tell how it was patched.");
        }
        return text.toString();
    }

    /** A wrong file or offset also disagrees with the trace, and often at a patch site. */
    private void describeDoubts() {
        if (patches != null && !patches.offsetDoubt.isEmpty()) {
            field("Warning", patches.offsetDoubt + ". Until then, do not rely on this account.");
        } else if (patches != null && patches.unexplained > 0) {
            field(
                    "Warning",
                    "however it is patched, this kernel contradicts the trace in "
                            + Numbers.count(patches.unexplained, "place")
                            + ". If it is another build, or an --assume is wrong, so is this account.");
        }
    }

    private void describe(Gap gap) {
        Code code = requireNonNull(gap.code());
        Block block = gap.block();
        long link = code.image().names().addressOf(code.locate(gap.address()).offset());
        line("The trace and " + whatIsCompared() + " disagree at " + placeOf(code.image(), code.locate(gap.address()))
                + ",");
        Trace.Source stream = requireNonNull(found.stream);
        int lineOfDump = stream.lineOf(gap.offset());
        String offset = "offset " + PatchListing.hex(gap.offset()) + " of the trace";
        line("after " + Numbers.count(found.instructions, "instruction") + ", at "
                + (lineOfDump == 0 ? offset : "line " + lineOfDump + " of " + stream.name() + " (" + offset + ")")
                + ".\n");
        field(
                "Address",
                PatchListing.hex(gap.address()) + " as traced"
                        + (link == -1 || link == gap.address()
                                ? ""
                                : ", " + PatchListing.hex(link) + " in "
                                        + code.bytes().origin()));
        if (gap.address() < 0 && (patches != null || (link != -1 && link != gap.address()))) {
            field(
                    "KASLR offset",
                    patches != null
                            ? PatchListing.hex(patches.slide.offset())
                                    + (patches.slide.source().isEmpty()
                                            ? ", as none was found"
                                            : ", from " + patches.slide.source())
                            : PatchListing.hex(gap.address() - link));
        }
        if (block != null) {
            field(
                    "On disk",
                    disassembler.text(block, block.last, block.length(block.count - 1))
                            + KnownPatch.operandNote(block));
        }
        field(
                "Packet",
                (found.packet.isEmpty()
                                ? ""
                                : found.packet + (found.packet.contains("[") ? ", at the bit in brackets: " : ": "))
                        + gap.detail()
                        + needOf(block));
        if (gap.address() >= 0) {
            describeUserCauses(code.image());
            return;
        }

        Difference cause = block == null ? null : found.differenceAt(block, block.count - 1);
        if (cause == null) {
            cause = found.differences.values().stream()
                    .filter(earlier -> earlier.isBranch() && earlier.mechanism() != Mechanism.RETURN_THUNK)
                    .reduce((_, later) -> later)
                    .orElse(null);
            field(
                    "This place",
                    cause == null
                            ? "is not known to be patched. The file may be another build, the offset may be wrong (--kaslr), or a kprobe, a live patch or an alternative changed the code before it."
                            : "is not patched itself. The last patched branch before it is " + cause.onDisk() + " at "
                                    + placeOf(cause.address()) + ".");
        }
        if (cause != null) {
            describeCause(cause);
        }
    }

    private String whatIsCompared() {
        return found.readsLiveText ? "the code" : "the code on disk";
    }

    private static String needOf(@Nullable Block block) {
        return block == null
                ? ""
                : switch (block.kind) {
                    case INDIRECT_CALL, INDIRECT_JUMP ->
                        ". An indirect branch needs a TIP to give its target; a TNT only says taken or not.";
                    case CONDITIONAL -> ". A conditional branch needs a TNT bit.";
                    default -> "";
                };
    }

    private void describeCause(Difference cause) {
        found.differences.remove(cause.address());
        field("Cause", cause.mechanism().label() + ": " + cause.mechanism().explanation() + ".");
        Site site = cause.site();
        if (patches == null || site == null) {
            field("What ran", "cannot be known without the kernel's tables. Usually it is " + cause.ran() + ".");
            return;
        }
        field("What ran", cause.ran());
        field("How sure", Grounds.of(site, patches.beliefs));
    }

    private void describeUserCauses(Image image) {
        line("\nThe usual causes in user code:");
        field(
                "Wrong build",
                image.buildId() != null
                        ? "unlikely: the build id of " + image.path() + " is the recorded one."
                        : "nothing ties " + image.path()
                                + " to the trace, so it may have been rebuilt or upgraded since. Give the file that ran, with --symfs DIR or --image FILE.");
        field(
                "Wrong address",
                image.buildId() != null
                        ? "unlikely, unless records of mappings were lost."
                        : "a library or a PIE is loaded at another address in each run. Give it with --image FILE@ADDRESS, as /proc/PID/maps showed it.");
        field(
                "Changed code",
                "a JIT compiler, a debugger's breakpoint, a uprobe or self-modifying code changed it in memory. Give a dump of that memory with --image FILE@ADDRESS.");
    }

    private void describeAgreement(@Nullable Gap other) {
        line(
                found.instructions == 0
                        ? "Nothing can be compared: no instruction of the trace is decoded."
                        : "The trace and " + whatIsCompared() + " never contradict each other, in "
                                + Numbers.count(found.instructions, "instruction") + ".");
        if (other != null) {
            text.append('\n');
            String gap = GapLog.explain(other, disassembler) + ".";
            field(
                    found.instructions == 0 ? "Why" : "But",
                    found.instructions == 0 ? gap : "part of it is not decoded: " + gap);
            field(
                    "What helps",
                    other.address() < 0 && other.cause() == Gap.Cause.NO_CODE
                            ? "give the kernel with --vmlinux FILE or --kcore FILE, and its offset with --kaslr HEX if that is not found. A listing must hold all the code that ran, from the kernel's entry on."
                            : other.cause().advice() + ".");
        }
    }

    private void listDifferences(String heading, boolean listsAll) {
        if (found.differences.isEmpty()) {
            return;
        }
        line("\n" + heading + (patches == null ? " (as far as they can be recognised):" : ":"));
        List<Difference> listed = new ArrayList<>(found.differences.values());
        List<Difference> padding = listsAll
                ? List.of()
                : listed.stream().filter(Explanation::isPadding).toList();
        listed.removeAll(Set.copyOf(padding));
        listed.stream()
                .limit(listsAll ? Long.MAX_VALUE : MOST_DIFFERENCES)
                .forEach(difference -> line(String.format(
                        "  %-38s %s on disk %s %s (%s)",
                        placeOf(difference.address()),
                        difference.onDisk(),
                        patches == null ? "usually runs as" : "ran as",
                        difference.ran(),
                        difference.mechanism().label())));
        if (!listsAll && listed.size() > MOST_DIFFERENCES) {
            line("  and " + (listed.size() - MOST_DIFFERENCES) + " more, which --all lists");
        }
        if (!padding.isEmpty()) {
            line("  Short nops ran as longer ones, which changes no branch, in "
                    + Numbers.count(padding.size(), "place") + ",\n  first at "
                    + placeOf(padding.getFirst().address()) + ".");
        }
    }

    private static boolean isPadding(Difference difference) {
        return CodeWords.areNops(difference.onDisk()) && CodeWords.areNops(difference.ran());
    }

    private String placeOf(long address) {
        for (Block block : found.seen) {
            if (block.code.contains(address)) {
                return placeOf(block.code.image(), block.code.locate(address));
            }
        }
        return PatchListing.hex(address);
    }

    private static String placeOf(Image image, Location location) {
        Symbol symbol = location.symbol();
        return symbol == null
                ? image.shortName() + "+" + PatchListing.hex(location.offset())
                : symbol.name() + "+" + PatchListing.hex(location.offsetInSymbol());
    }

    private void line(String words) {
        for (String part : words.split("\n", -1)) {
            text.append(Printable.of(part)).append('\n');
        }
    }

    private void field(String label, String words) {
        StringBuilder row = new StringBuilder(label).append(INDENT, label.length(), INDENT.length());
        for (String word : Printable.of(words).split(" ", -1)) {
            if (row.length() + word.length() >= WIDTH && row.length() > INDENT.length()) {
                text.append(row).append('\n');
                row = new StringBuilder(INDENT);
            }
            row.append(' ').append(word);
        }
        text.append(row).append('\n');
    }
}
