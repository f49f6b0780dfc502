package dev.pugmark.model;

import java.util.List;
import java.util.TreeSet;

/** What the user should know about a result. Each text is kept once, and the order does not depend on threads. */
public final class Remarks {
    private static final int LIMIT = 1000;

    private final TreeSet<String> texts = new TreeSet<>();

    public synchronized void add(String text) {
        texts.add(text);
        if (texts.size() > LIMIT) {
            texts.pollLast();
        }
    }

    public synchronized List<String> list() {
        return List.copyOf(texts);
    }
}
