package dev.pugmark.cli.terminal;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.annotate.Annotation;
import dev.pugmark.analysis.annotate.FunctionCode;
import dev.pugmark.analysis.annotate.HotFunction;
import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.analysis.report.Zoom;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jline.utils.AttributedStyle;

/** One function's source and instructions. */
final class AnnotationPage extends Page {
    private static final String ASCII_ARROWS = ",`|-+";
    /** JLine turns these into whatever the terminal has for lines. */
    private static final String DRAWN_ARROWS = "┌└│─├";

    private final Browser browser;
    private final Event event;
    private final Zoom zoom;
    private final FunctionCode extent;

    private List<Annotation.Line> lines = List.of();
    private boolean withSource = true;

    private AnnotationPage(Browser browser, Event event, Zoom zoom, FunctionCode extent) {
        this.browser = browser;
        this.event = event;
        this.zoom = zoom;
        this.extent = extent;
    }

    /** Opens the function with the most samples in the wanted frames; if none has any, the one {@code otherwise} is in. */
    static void open(Browser browser, Event event, Zoom zoom, Predicate<Frame.Code> wanted, Location otherwise) {
        browser.showWork("Annotating...");
        FunctionCode best = FunctionCode.around(otherwise);
        long most = 0;
        for (HotFunction function : functions(browser, event, zoom)) {
            long period = function.period() > most ? function.periodIn(wanted) : 0;
            best = period > most ? function.extent() : best;
            most = Math.max(most, period);
        }
        if (best == null) {
            browser.say("No function is known at this address; ! says why");
            return;
        }
        AnnotationPage page = new AnnotationPage(browser, event, zoom, best);
        page.refresh();
        page.goToHot(Double.MAX_VALUE, 0);
        browser.open(page);
    }

    private static List<HotFunction> functions(Browser browser, Event event, Zoom zoom) {
        return HotFunction.of(
                requireNonNull(browser.snapshot()).profile(),
                context -> context.event() == event && zoom.allows(context));
    }

    @Override
    void refresh() {
        HotFunction function = functions(browser, event, zoom).stream()
                .filter(hot -> hot.extent().equals(extent))
                .findFirst()
                .orElseGet(() -> new HotFunction(extent));
        Annotation annotation = browser.annotator().of(function, event, zoom.tid(), withSource);
        lines = annotation.lines();
        title = annotation.title(
                event, requireNonNull(browser.snapshot()).totals().applyAsLong(event));
        columnTitles = annotation.whyNoCode().isEmpty() ? annotation.columnTitles() : annotation.whyNoCode();
    }

    @Override
    String hints() {
        return "Tab next hottest  Enter follow  s source  / search  ? help  q back";
    }

    @Override
    int size() {
        return lines.size();
    }

    @Override
    String text(int index) {
        Annotation.Line line = lines.get(index);
        String arrows = line.arrows();
        for (int i = 0; i < ASCII_ARROWS.length(); i++) {
            arrows = arrows.replace(ASCII_ARROWS.charAt(i), DRAWN_ARROWS.charAt(i));
        }
        return line.numbers() + arrows + " " + line.text();
    }

    @Override
    AttributedStyle style(int index) {
        Annotation.Line line = lines.get(index);
        return line.instruction() == null && line.share() == 0 ? colour(AttributedStyle.CYAN) : heat(line.share());
    }

    @Override
    boolean press(int key) {
        if (lines.isEmpty()) {
            return false;
        }
        switch (key) {
            case 'H' -> goToHot(Double.MAX_VALUE, 0);
            case Key.TAB -> goToHot(lines.get(cursor).share(), cursor);
            case Key.ENTER, Key.RIGHT -> follow(lines.get(cursor));
            case 's' -> {
                long before = lines.subList(0, cursor).stream()
                        .filter(line -> line.instruction() != null)
                        .count();
                withSource = !withSource;
                refresh();
                jumpTo(IntStream.range(0, size())
                        .filter(i -> lines.get(i).instruction() != null)
                        .skip(before)
                        .findFirst()
                        .orElse(0));
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    /** To the hottest line that ranks after the one given; after the last, to the first. */
    private void goToHot(double share, int after) {
        List<Integer> ranked = IntStream.range(0, size())
                .filter(i -> lines.get(i).share() > 0)
                .boxed()
                .sorted(Comparator.comparingDouble(i -> -lines.get(i).share()))
                .toList();
        ranked.stream()
                .filter(i -> lines.get(i).share() < share || (lines.get(i).share() == share && i > after))
                .findFirst()
                .or(() -> ranked.stream().findFirst())
                .ifPresent(this::jumpTo);
    }

    private void follow(Annotation.Line line) {
        Instruction instruction = line.instruction();
        if (line.target() >= 0) {
            jumpTo(line.target());
        } else if (instruction != null && instruction.kind().isDirect()) {
            Location target = extent.image()
                    .locate(extent.offset()
                            + instruction.target()
                            - extent.first().address());
            open(browser, event, zoom, _ -> false, target);
        } else {
            browser.say("Only a direct jump or call can be followed");
        }
    }
}
