package dev.pugmark.spark;

import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.WeakHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.CollectionAccumulator;

/** Carries the names of bad files from the executors to the driver. There is one for each application. */
record FileProblems(CollectionAccumulator<Problem> all) implements Serializable {
    private static final Map<SparkContext, FileProblems> BY_CONTEXT = new WeakHashMap<>();

    record Problem(String file, String reason, boolean wasSkipped) implements Serializable {}

    static synchronized FileProblems of(SparkSession spark) {
        return BY_CONTEXT.computeIfAbsent(
                spark.sparkContext(), context -> new FileProblems(context.collectionAccumulator()));
    }

    void add(String file, String reason, boolean wasSkipped) {
        all.add(new Problem(file, reason, wasSkipped));
    }

    /** Each file once, however many queries and attempts met it. */
    SortedMap<String, String> list(boolean skipped) {
        SortedMap<String, String> reasons = new TreeMap<>();
        for (Problem problem : all.value()) {
            if (problem.wasSkipped == skipped) {
                reasons.put(problem.file, problem.reason);
            }
        }
        return Collections.unmodifiableSortedMap(reasons);
    }
}
