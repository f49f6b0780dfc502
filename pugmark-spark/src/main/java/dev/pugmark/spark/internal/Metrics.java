package dev.pugmark.spark.internal;

import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** The counts on a scan in Spark's plan and UI. */
public final class Metrics {
    private Metrics() {}

    record Value(String name, long value) implements CustomTaskMetric {}

    public abstract static class Sum extends CustomSumMetric {
        private final String name;
        private final String description;

        Sum(String name, String description) {
            this.name = name;
            this.description = description;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public String description() {
            return description;
        }

        public CustomTaskMetric of(long value) {
            return new Value(name, value);
        }
    }

    public static final class Read extends Sum {
        public Read() {
            super("recordingsRead", "recordings read");
        }
    }

    public static final class Skipped extends Sum {
        public Skipped() {
            super("recordingsSkipped", "recordings skipped as corrupt or missing");
        }
    }

    public static final class Cut extends Sum {
        public Cut() {
            super("recordingsCut", "recordings that break off");
        }
    }
}
