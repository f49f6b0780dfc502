package dev.pugmark.base.finding;

import java.util.Collection;
import java.util.List;

/**
 * One thing that the user should know about a result. It is worded where it is found, starting from {@link
 * FindingKind#about}, and every output prints those words. They are not yet made printable.
 *
 * <p>The parts after {@code fact} may be empty. Each starts with the punctuation that joins it to the one before.
 *
 * @param subject the file, event, stream or flag that it is about
 * @param count how often it happened; 1 where that is not counted
 * @param outOf the samples or nanoseconds of which {@code count} is a part; 0 if it counts something else
 * @param detail what makes the fact long and is seldom needed, such as the folders that were searched
 * @param headline a few words for the top of a page; empty for most
 */
public record Finding(
        FindingKind kind,
        String subject,
        long count,
        long outOf,
        String fact,
        String detail,
        String consequence,
        String remedy,
        String headline) {
    public Finding times(long newCount) {
        return inSamples(newCount, 0);
    }

    public Finding inSamples(long some, long all) {
        return new Finding(kind, subject, some, all, fact, detail, consequence, remedy, headline);
    }

    public Finding detail(String text) {
        return new Finding(kind, subject, count, outOf, fact, text, consequence, remedy, headline);
    }

    public Finding consequence(String text) {
        return new Finding(kind, subject, count, outOf, fact, detail, text, remedy, headline);
    }

    public Finding remedy(String text) {
        return new Finding(kind, subject, count, outOf, fact, detail, consequence, text, headline);
    }

    public Finding headline(String text) {
        return new Finding(kind, subject, count, outOf, fact, detail, consequence, remedy, text);
    }

    /** The same, said of a subject after some opening words. */
    public Finding saidOf(String newSubject, String opening) {
        return new Finding(kind, newSubject, count, outOf, opening + fact, detail, consequence, remedy, headline);
    }

    /** All of it. */
    public String line() {
        return fact + detail + consequence + remedy;
    }

    /** Without the detail. */
    public String brief() {
        return fact + consequence + remedy;
    }

    public static List<String> lines(Collection<Finding> findings) {
        return findings.stream().map(Finding::line).toList();
    }
}
