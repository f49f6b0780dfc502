package dev.pugmark.linux.stat;

/** The mean of some runs, and its standard error. */
record Spread(double mean, double error) {
    static Spread of(double[] values) {
        double sum = 0;
        for (double value : values) {
            sum += value;
        }
        double mean = sum / values.length;
        double squares = 0;
        for (double value : values) {
            squares += (value - mean) * (value - mean);
        }
        return new Spread(mean, values.length < 2 ? 0 : Math.sqrt(squares / (values.length - 1) / values.length));
    }

    double errorPercent() {
        return mean == 0 ? 0 : 100 * error / mean;
    }
}
