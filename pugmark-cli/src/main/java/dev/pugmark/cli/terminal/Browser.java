package dev.pugmark.cli.terminal;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.Annotator;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStyle;
import org.jspecify.annotations.Nullable;

/** Runs the screens: a stack of pages, and the keys that they share. */
public final class Browser {
    /** As a shell reports a command that Ctrl-C ended. */
    private static final int INTERRUPTED = 130;

    /** How soon a new size or a new profile is noticed. */
    private static final int TICK_MILLIS = 100;

    private static final String HELP = """
            Everywhere
              Up Down j k, PgUp PgDn Space, Home End g G   move
              < >          scroll sideways
              /            search; n finds the next
              !            what the result lacks, and why
              q            back; from the table, quit
              Ctrl-C       quit        Ctrl-Z  suspend        Ctrl-L  redraw
            In the table
              Enter        expand or collapse; also Right and Left
              e  C         expand all below; collapse all
              c            expand into callers, or into callees
              o            count only each function's own samples, or its callees' too
              t  d         zoom into a thread; into this line's library
              Esc          undo the search, or a zoom
              Tab          the next event
              a            annotate
            In an annotation
              Tab  H       the next hottest instruction; the hottest
              Enter        follow a jump or a call
              s            hide or show the source
            In top
              p  z         pause; forget the samples so far
            """;

    private final Screen screen;
    private final Feed feed;
    private final Annotator annotator;
    private final ArrayDeque<Page> pages = new ArrayDeque<>();
    private Feed.@Nullable Snapshot snapshot;
    private @Nullable StringBuilder prompt;
    private String searched = "";
    private String message = "";
    private boolean isPaused;

    private Browser(Screen screen, Feed feed, Annotator annotator) {
        this.screen = screen;
        this.feed = feed;
        this.annotator = annotator;
    }

    /** Returns the exit status when the user leaves. The caller closes the screen. */
    public static int run(Screen screen, Feed feed, ReportOptions options, Annotator annotator) {
        Browser browser = new Browser(screen, feed, annotator);
        browser.open(new ReportPage(browser, options));
        screen.enter();
        return browser.loop();
    }

    Feed feed() {
        return feed;
    }

    Feed.@Nullable Snapshot snapshot() {
        return snapshot;
    }

    Annotator annotator() {
        return annotator;
    }

    void open(Page page) {
        pages.push(page);
    }

    void back() {
        pages.pop();
        if (!pages.isEmpty()) {
            pages.element().refresh();
        }
    }

    /** Until the next key. */
    void say(String text) {
        message = text;
    }

    /** At once, and until the work is done. */
    void showWork(String text) {
        message = text;
        draw();
        message = "";
    }

    private int loop() {
        for (int key = Key.CTRL_L; !feed.isOver(); key = screen.readKey(TICK_MILLIS)) {
            if (screen.endStatus() != 0 || key == Key.CTRL_C || key == Key.CLOSED) {
                return screen.endStatus() != 0 ? screen.endStatus() : INTERRUPTED;
            }
            if (key != Key.NONE) {
                press(key);
            }
            if (pages.isEmpty()) {
                return 0;
            }
            Feed.Snapshot newer = isPaused ? null : feed.poll();
            if (newer != null) {
                snapshot = newer;
                pages.element().refresh();
            }
            if (screen.measure() || newer != null || key != Key.NONE) {
                draw();
            }
        }
        return 0;
    }

    private void press(int key) {
        message = "";
        try {
            if (key == Key.CTRL_Z) {
                screen.suspend();
            } else if (key == Key.CTRL_L) {
                screen.forget();
            } else if (prompt != null) {
                type(prompt, key);
            } else if (!pages.element().press(key)) {
                pressShared(key);
            }
        } catch (PugmarkException e) {
            say(e.getMessage());
        }
    }

    private void pressShared(int key) {
        switch (key) {
            case 'q' -> back();
            case Key.ESCAPE, Key.LEFT -> {
                if (pages.size() > 1) {
                    back();
                }
            }
            case '/' -> prompt = new StringBuilder();
            case 'n' -> search();
            case '?', 'h' -> open(new ListPage("Keys", HELP.lines().toList(), null));
            case '!' ->
                open(ListPage.ofText(
                        "Remarks",
                        findings().isEmpty() ? List.of("Nothing is known to be missing.") : Finding.lines(findings()),
                        screen.columns()));
            case 'p' -> isPaused = !isPaused && feed.isLive();
            case 'z' -> feed.clear();
            default -> pages.element().move(key);
        }
    }

    private void type(StringBuilder text, int key) {
        if (key == Key.ENTER) {
            prompt = null;
            searched = text.toString();
            search();
        } else if (key == Key.ESCAPE) {
            prompt = null;
        } else if (key == Key.BACKSPACE) {
            text.setLength(text.isEmpty() ? 0 : text.offsetByCodePoints(text.length(), -1));
        } else if (key >= ' ') {
            text.appendCodePoint(key);
        }
    }

    private void search() {
        if (!pages.element().search(searched)) {
            say("Nothing matches " + searched);
        }
    }

    private List<Finding> findings() {
        return Stream.concat(feed.findings().stream(), annotator.findings().stream())
                .toList();
    }

    private void draw() {
        Page page = pages.element();
        int columns = screen.columns();
        List<AttributedString> lines = new ArrayList<>();
        lines.add(Page.fit(Printable.of((isPaused ? "PAUSED  " : "") + page.title()), Page.BAR, 0, columns));
        lines.addAll(page.render(columns, screen.rows() - 2));
        int findings = findings().size();
        String hints = (findings == 0 ? "" : "! " + Numbers.count(findings, "remark") + "  ") + page.hints();
        String status = prompt != null ? "Search: " + prompt + "_" : message.isEmpty() ? hints : message;
        lines.add(Page.fit(
                Printable.of(status),
                prompt == null && message.isEmpty() ? Page.BAR : AttributedStyle.BOLD,
                0,
                columns));
        screen.draw(lines.subList(0, Math.min(lines.size(), screen.rows())));
    }
}
