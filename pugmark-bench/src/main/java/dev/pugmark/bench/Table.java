package dev.pugmark.bench;

import java.math.BigDecimal;
import java.math.MathContext;

/** Prints the rows of a Markdown table as they are measured, each judged against its goal. */
final class Table {
    static final double NO_GOAL = Double.NaN;

    Table(String... headings) {
        System.out.println();
        row(headings);
        System.out.println("|---".repeat(headings.length) + "|");
    }

    static Table ofRatios() {
        return new Table("Task", "Pugmark", "Peer", "Times as fast", "Goal");
    }

    void row(String... cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }

    void ratio(String task, Race.Time ours, String peerName, Race.Time peer, double goal) {
        double ratio = peer.median() / ours.median();
        row(
                task,
                ours.toString(),
                peerName + ", " + peer,
                (peer.wasStopped() ? "over " : "") + number(ratio),
                atLeast(ratio, goal, ""));
    }

    static String atLeast(double value, double goal, String unit) {
        return Double.isNaN(goal) ? "" : number(goal) + unit + (value >= goal ? "" : ", **missed**");
    }

    static String atMost(double value, double goal, String unit) {
        return "at most " + number(goal) + unit + (value <= goal ? "" : ", **missed**");
    }

    /** Three significant digits. */
    static String number(double value) {
        return new BigDecimal(value)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }
}
