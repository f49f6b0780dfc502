package dev.pugmark.cli.terminal;

import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Zoom;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.text.report.Explorer;
import dev.pugmark.export.text.report.Outline;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jline.utils.AttributedStyle;
import org.jspecify.annotations.Nullable;

/** The table, whose rows unfold into callers or callees. */
final class ReportPage extends Page {
    /** The most lines that one key unfolds. */
    private static final int UNFOLD_LIMIT = 2000;

    /** {@code path} names it in any later profile too; {@code parent} is a line, or -1. */
    private record Line(Outline.Node node, String path, int indent, int parent) {}

    private final Browser browser;
    private final Set<String> unfolded = new HashSet<>();
    private final List<Line> lines = new ArrayList<>();
    private @Nullable Outline outline;
    private @Nullable Event event;
    private Zoom zoom = Zoom.NONE;
    private String threadName = "";
    private String filter = "";
    private boolean children;
    private boolean callees;

    ReportPage(Browser browser, ReportOptions options) {
        this.browser = browser;
        children = options.children;
        callees = Objects.requireNonNullElse(options.graph.callerFirst(), children) && children;
    }

    @Override
    String title() {
        if (outline == null || event == null) {
            return browser.feed().name() + ": no samples" + (browser.feed().isLive() ? " yet" : "");
        }
        return Printable.of(Numbers.count(outline.samples(), "sample") + " of " + event.name()
                + (zoom.tid() == null ? "" : ", thread " + zoom.tid() + " " + threadName)
                + (zoom.binary() == null ? "" : ", in " + zoom.binary())
                + (filter.isEmpty() ? "" : ", matching " + filter)
                + (hasStacks() ? callees ? " (callees)" : " (callers)" : "") + ": "
                + browser.feed().name());
    }

    @Override
    String columnTitles() {
        return outline == null ? "" : "  " + outline.titles();
    }

    @Override
    String hints() {
        return (hasStacks() ? "Enter expand  " : "") + "a annotate  t thread  d library  / search  ? help  q quit";
    }

    @Override
    int size() {
        return lines.size();
    }

    @Override
    String text(int index) {
        Line line = lines.get(index);
        String mark = !line.node().mayHaveChildren() ? "  " : unfolded.contains(line.path()) ? "- " : "+ ";
        return " ".repeat(line.indent()) + mark + line.node().text();
    }

    @Override
    AttributedStyle style(int line) {
        return heat(lines.get(line).node().share());
    }

    @Override
    void refresh() {
        Feed.Snapshot snapshot = browser.snapshot();
        if (snapshot != null && event == null) {
            event = snapshot.explorer().events().stream().findFirst().orElse(null);
        }
        if (snapshot != null && event != null) {
            outline = snapshot.explorer()
                    .outline(
                            event,
                            zoom,
                            children && hasStacks(),
                            callees,
                            snapshot.totals().applyAsLong(event));
        }
        layOut();
    }

    /** Here a search leaves only the rows that match. */
    @Override
    boolean search(String text) {
        filter = text;
        cursor = 0;
        layOut();
        return !lines.isEmpty();
    }

    @Override
    boolean press(int key) {
        switch (key) {
            case Key.TAB -> nextEvent();
            case Key.ESCAPE -> zoomOut();
            case 't' -> chooseThread();
            case 'c' -> turn(children || !callees, !callees);
            case 'o' -> turn(!children, !children);
            case 'C' -> {
                unfolded.clear();
                layOut();
            }
            default -> {
                return cursor < lines.size() && press(key, lines.get(cursor));
            }
        }
        return true;
    }

    private boolean press(int key, Line line) {
        boolean isOpen = unfolded.contains(line.path());
        switch (key) {
            case Key.ENTER, '+' -> setUnfolded(line, !isOpen);
            case Key.RIGHT, 'l' -> setUnfolded(line, true);
            case Key.LEFT, '-' -> {
                cursor = isOpen || line.parent() < 0 ? cursor : line.parent();
                setUnfolded(lines.get(cursor), false);
            }
            case 'e' -> unfold(line, true);
            case 'd' -> zoomIntoBinary(line.node().location());
            case 'a' -> annotate(line.node());
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean hasStacks() {
        return event != null && event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER);
    }

    private void turn(boolean withChildren, boolean toCallees) {
        children = withChildren;
        callees = toCallees;
        refresh();
    }

    private void setUnfolded(Line line, boolean isOpen) {
        if (!isOpen) {
            unfolded.remove(line.path());
            layOut();
        } else if (!hasStacks()) {
            browser.say("There are no stacks to expand. Record with -g or --call-graph auto");
        } else {
            unfold(line, false);
        }
    }

    /** Goes on for as long as there is only one way; with {@code all}, everywhere. */
    private void unfold(Line start, boolean all) {
        ArrayDeque<Line> waiting = new ArrayDeque<>(List.of(start));
        for (int count = 0; !waiting.isEmpty() && count < UNFOLD_LIMIT; count++) {
            Line line = waiting.remove();
            unfolded.add(line.path());
            if (all || line.node().children().size() == 1) {
                line.node().children().forEach(child -> waiting.add(below(line, child, -1)));
            }
        }
        layOut();
    }

    /** A chain without forks is not indented, or a deep stack would leave the screen. */
    private static Line below(Line line, Outline.Node child, int index) {
        boolean goesOn = line.indent() > 0
                && line.node().children().size() == 1
                && line.node().share() == child.share();
        return new Line(
                child,
                line.path() + "\n" + Integer.toHexString(child.name().hashCode()),
                line.indent() + (goesOn ? 0 : 3),
                index);
    }

    /** The cursor stays with its line, except at the very top, where it stays with whatever is hottest. */
    private void layOut() {
        String held = cursor < lines.size() && (cursor > 0 || !unfolded.isEmpty())
                ? lines.get(cursor).path()
                : "";
        lines.clear();
        ArrayDeque<Line> waiting = new ArrayDeque<>();
        for (Outline.Node row : outline == null ? List.<Outline.Node>of() : outline.rows()) {
            if (filter.isEmpty() || contains(row.name(), filter)) {
                waiting.add(new Line(row, row.name(), 0, -1));
            }
        }
        int nearest = 0;
        while (!waiting.isEmpty()) {
            Line line = waiting.remove();
            int index = lines.size();
            lines.add(line);
            nearest = held.equals(line.path()) || held.startsWith(line.path() + "\n") ? index : nearest;
            if (unfolded.contains(line.path())) {
                line.node().children().reversed().forEach(child -> waiting.push(below(line, child, index)));
            }
        }
        cursor = nearest;
    }

    private void nextEvent() {
        Feed.Snapshot snapshot = browser.snapshot();
        List<Event> events = snapshot == null ? List.of() : snapshot.explorer().events();
        if (events.size() < 2) {
            browser.say("No other event has samples");
            return;
        }
        event = events.get((events.indexOf(event) + 1) % events.size());
        refresh();
    }

    private void zoomOut() {
        if (filter.isEmpty()) {
            zoom = new Zoom(zoom.binary() == null ? null : zoom.tid(), null);
        }
        filter = "";
        refresh();
    }

    private void zoomIntoBinary(@Nullable Location location) {
        if (location == null && zoom.binary() == null) {
            browser.say("This line is in no one library");
            return;
        }
        zoom = new Zoom(
                zoom.tid(),
                location == null || zoom.binary() != null
                        ? null
                        : location.image().shortName());
        refresh();
    }

    private void chooseThread() {
        Feed.Snapshot snapshot = browser.snapshot();
        if (snapshot == null || event == null) {
            return;
        }
        List<Explorer.ThreadShare> threads = snapshot.explorer().threads(event);
        long total = snapshot.totals().applyAsLong(event);
        List<String> choices = new ArrayList<>(List.of(" all threads"));
        threads.forEach(thread -> choices.add(Numbers.padded(Numbers.percent(thread.period(), total), 8, ' ')
                + Numbers.padded(Integer.toString(thread.tid()), 9, ' ') + "  " + thread.comm()));
        ListPage page = new ListPage("Zoom into a thread", choices, choice -> {
            zoom = new Zoom(choice == 0 ? null : threads.get(choice - 1).tid(), zoom.binary());
            threadName = choice == 0 ? "" : threads.get(choice - 1).comm();
            browser.back();
        });
        if (zoom.tid() == null && cursor < lines.size()) {
            page.jumpTo(threads.stream()
                            .map(Explorer.ThreadShare::tid)
                            .toList()
                            .indexOf(lines.get(cursor).node().busiestThread())
                    + 1);
        }
        browser.open(page);
    }

    private void annotate(Outline.Node node) {
        Location location = node.location();
        if (event == null || location == null) {
            browser.say("This line is in no one function");
            return;
        }
        AnnotationPage.open(browser, event, zoom, node::standsFor, location);
    }
}
