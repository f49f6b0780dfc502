package dev.pugmark.spark;

import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** The counts on a scan in Spark's plan and UI. They are public only because Spark makes them by reflection. */
public final class Metrics {
    private Metrics() {}

    record Value(String name, long value) implements CustomTaskMetric {}

    abstract static class Sum extends CustomSumMetric {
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

        CustomTaskMetric of(long value) {
            return new Value(name, value);
        }
    }

    /** Not for users. */
    public static final class Read extends Sum {
        public Read() {
            super("recordingsRead", "recordings read");
        }
    }

    /** Not for users. */
    public static final class Skipped extends Sum {
        public Skipped() {
            super("recordingsSkipped", "recordings skipped as corrupt or missing");
        }
    }

    /** Not for users. */
    public static final class Cut extends Sum {
        public Cut() {
            super("recordingsCut", "recordings that break off");
        }
    }
}
