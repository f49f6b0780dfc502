package dev.pugmark.base.finding;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What the user should know about a result. Each text is kept once, and the order does not depend on threads. */
public final class Remarks {
    private static final int LIMIT = 1000;

    /** The gist of a remark in a few words, for the top of a page. */
    public record Headline(String text, boolean isWarning) {}

    private final TreeSet<String> texts = new TreeSet<>();
    private final Map<String, Headline> headlines = new HashMap<>();
    private final List<String> series = new ArrayList<>();
    private boolean inputIsCut;
    private boolean hasSkippedTrace;
    private boolean hasMore;

    public synchronized void add(String text) {
        texts.add(text);
        if (texts.size() > LIMIT) {
            texts.pollLast();
            hasMore = true;
        }
    }

    public synchronized void add(String text, Headline headline) {
        headlines.put(text, headline);
        add(text);
    }

    public synchronized @Nullable Headline headlineOf(String text) {
        return headlines.get(text);
    }

    /** For a remark that records are missing at the end of the input. */
    public synchronized void addCut(String text) {
        inputIsCut = true;
        add(text);
    }

    public synchronized boolean inputIsCut() {
        return inputIsCut;
    }

    /** For a remark that a part of a hardware trace is left out, where no gap in the flow shows it. */
    public synchronized void addSkipped(String text) {
        hasSkippedTrace = true;
        add(text);
    }

    public synchronized boolean hasSkippedTrace() {
        return hasSkippedTrace;
    }

    /** For a series that one thread makes, and whose order means something. It follows the others. */
    public synchronized void addInOrder(String text) {
        series.add(text);
    }

    public synchronized List<String> list() {
        List<String> all = new ArrayList<>(texts);
        if (hasMore) {
            all.add("there are more remarks than the " + LIMIT + " that are shown");
        }
        all.addAll(series);
        return Collections.unmodifiableList(all);
    }
}
