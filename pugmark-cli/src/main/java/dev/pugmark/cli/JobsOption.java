package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.pass.AnalysisOptions;
import picocli.CommandLine.Option;

/** The number of threads of an analysis. */
final class JobsOption {
    private static final int MAX_JOBS = 256;

    @Option(names = "--jobs", paramLabel = "N", description = "Threads to use. The output does not depend on it.")
    private int jobs = AnalysisOptions.defaultJobs();

    int count() {
        if (jobs < 1 || jobs > MAX_JOBS) {
            throw new PugmarkException("--jobs takes a number from 1 to " + MAX_JOBS + ", not " + jobs);
        }
        return jobs;
    }
}
