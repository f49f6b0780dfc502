package dev.pugmark.analysis.annotate;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.analysis.profile.SourceText;
import dev.pugmark.base.text.Execution;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Event;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A function's instructions among their source lines, with the share of each. All its texts are printable. */
public final class Annotation {
    private static final int WIDEST_SOURCE = 200;
    private static final int HOTTEST_LINES = 5;

    /**
     * One line of the listing.
     *
     * @param instruction null for a line of source, or one that only says where samples fell
     * @param share of the function, from 0 to 1
     * @param target the line that it jumps to, or -1
     */
    public record Line(
            String numbers,
            String arrows,
            String text,
            @Nullable Instruction instruction,
            double share,
            int target) {}

    /** What is shown beside the samples. */
    public record Extras(@Nullable SourceFiles sources, BranchColumns branches) {}

    private final HotFunction function;
    private final Listing listing;
    private final Extras extras;
    private final int countWidth;
    private final List<String> branchTitles;
    private final List<Line> lines = new ArrayList<>();
    private final Map<String, Long> periodsBySource = new LinkedHashMap<>();
    private int arrowsWidth;

    public Annotation(HotFunction function, Listing listing, Extras extras) {
        this.function = function;
        this.listing = listing;
        this.extras = extras;
        branchTitles = extras.branches().titles();
        countWidth = Math.max(7, Long.toString(function.samples()).length());
        HotFunction.Tally[] tallies =
                new HotFunction.Tally[listing.instructions().size()];
        Arrays.setAll(tallies, _ -> new HotFunction.Tally());
        Map<Location, HotFunction.Tally> unlisted =
                new TreeMap<>(Comparator.comparingInt(Annotation::lineOfMethod).thenComparingLong(Location::offset));
        function.tallies().forEach((location, tally) -> {
            int index = listing.indexOf(location);
            (index < 0 ? unlisted.computeIfAbsent(location, _ -> new HotFunction.Tally()) : tallies[index])
                    .add(tally.samples, tally.period);
        });
        addInstructions(tallies);
        String lastSource = "";
        for (Map.Entry<Location, HotFunction.Tally> entry : unlisted.entrySet()) {
            lastSource = addUnlisted(entry.getKey(), entry.getValue(), lastSource);
        }
    }

    public List<Line> lines() {
        return lines;
    }

    /** {@code total} is the period of the whole profile. */
    public String title(Event event, long total) {
        return Printable.of(function.extent().name() + " in "
                + function.extent().image().shortName() + ": "
                + Numbers.count(function.samples(), extras.branches().isExact() ? "executed instruction" : "sample")
                + ", "
                + Numbers.percent(function.period(), total) + " of " + event.name());
    }

    public String columnTitles() {
        return numbers("Percent", extras.branches().isExact() ? "Count" : "Samples", branchTitles)
                + " ".repeat(arrowsWidth) + " Code";
    }

    /** Why only the sampled addresses are listed; empty if the instructions are. */
    public String whyNoCode() {
        return listing.whyEmpty().isEmpty()
                ? ""
                : Printable.of(
                        "Only the sampled " + (function.extent().first().execution() == null ? "addresses" : "lines")
                                + " are listed: " + listing.whyEmpty());
    }

    public String toText(Event event, long total) {
        StringBuilder out = new StringBuilder("# " + title(event, total) + "\n");
        out.append(whyNoCode().isEmpty() ? "" : "# " + whyNoCode() + "\n");
        out.append(periodsBySource.isEmpty() ? "" : "#\n# Hottest lines:\n");
        periodsBySource.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(HOTTEST_LINES)
                .forEach(line ->
                        out.append("#" + Numbers.padded(Numbers.percent(line.getValue(), function.period()), 7, ' ')
                                + "  " + line.getKey() + "\n"));
        out.append("#\n#").append(columnTitles().substring(1)).append('\n');
        lines.forEach(line -> out.append(line.numbers() + line.arrows() + " " + line.text() + "\n"));
        return out.append('\n').toString();
    }

    private void addInstructions(HotFunction.Tally[] tallies) {
        int[] lineOf = new int[tallies.length];
        String lastSource = "";
        for (int i = 0; i < tallies.length; i++) {
            Instruction instruction = listing.instructions().get(i);
            Location location = listing.locationOf(instruction);
            lastSource = addSource(location, tallies[i], lastSource);
            lineOf[i] = lines.size();
            add(
                    tallies[i],
                    extras.branches().cells(instruction, location),
                    Long.toHexString(instruction.address()) + ":  " + Printable.of(instruction.text()),
                    instruction);
        }
        int[] targets = new int[lines.size()];
        for (int i = 0; i < targets.length; i++) {
            Instruction instruction = lines.get(i).instruction();
            int target = instruction != null && instruction.isJump() ? listing.indexOf(instruction.target()) : -1;
            targets[i] = target < 0 ? -1 : lineOf[target];
        }
        JumpArrows arrows = new JumpArrows(targets);
        arrowsWidth = arrows.width();
        for (int i = 0; i < targets.length; i++) {
            Line line = lines.get(i);
            lines.set(
                    i,
                    new Line(line.numbers(), arrows.at(i), line.text(), line.instruction(), line.share(), targets[i]));
        }
    }

    /** Returns its source line. A runtime's method has no addresses, but the ways in which each line ran. */
    private String addUnlisted(Location location, HotFunction.Tally tally, String lastSource) {
        Execution execution = location.execution();
        String source = addSource(location, tally, execution == null ? "" : lastSource);
        String text = execution == null
                ? Long.toHexString(location.address()) + ":"
                : execution.label() + (location.isConfirmed() ? "" : ", unconfirmed");
        add(tally, List.of(), text, null);
        return source;
    }

    private static int lineOfMethod(Location location) {
        SourcePosition source = location.execution() == null ? null : location.source(0);
        return source == null ? 0 : source.line();
    }

    private void add(HotFunction.Tally tally, List<String> cells, String text, @Nullable Instruction instruction) {
        String numbers = tally.samples == 0
                ? numbers("", "", cells)
                : numbers(Numbers.percent(tally.period, function.period()), Long.toString(tally.samples), cells);
        double share = function.period() == 0 ? 0 : (double) tally.period / function.period();
        lines.add(new Line(numbers, " ".repeat(arrowsWidth), "  " + text, instruction, share, -1));
    }

    /** Adds the location's source line unless it is the {@code last} one, and returns it. */
    private String addSource(Location location, HotFunction.Tally tally, String last) {
        SourceFiles sources = extras.sources();
        SourcePosition frame = sources == null ? null : location.source(0);
        if (sources == null || frame == null || frame.line() == 0) {
            return last;
        }
        SourceFiles.Source file = sources.find(location.image(), requireNonNull(frame.file()));
        String code =
                file == null ? "" : file.line(frame.line()).replace('\t', ' ').strip();
        String text = Printable.of(SourceText.line(location, frame)
                + (location.inlined().isEmpty()
                        ? ""
                        : " (inlined " + shortened(location.inlined().getFirst(), WIDEST_SOURCE / 4) + ")")
                + (code.isEmpty() ? "" : "  " + shortened(code, WIDEST_SOURCE)));
        if (tally.period > 0) {
            periodsBySource.merge(text, tally.period, Long::sum);
        }
        if (!text.equals(last)) {
            lines.add(new Line(numbers("", "", List.of()), " ".repeat(arrowsWidth), text, null, 0, -1));
        }
        return text;
    }

    private String numbers(String percent, String count, List<String> cells) {
        StringBuilder text =
                new StringBuilder(Numbers.padded(percent, 9, ' ') + Numbers.padded(count, countWidth + 2, ' '));
        for (int i = 0; i < branchTitles.size(); i++) {
            text.append(' ').append(Numbers.padded(i < cells.size() ? cells.get(i) : "", 8, ' '));
        }
        return text + "  ";
    }

    private static String shortened(String text, int width) {
        return text.length() <= width ? text : text.substring(0, width) + "...";
    }
}
