package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.pass.Timing;
import picocli.CommandLine.Option;

/** The flags that choose the time off the CPU. */
final class TimingFlags {
    @Option(names = "--off-cpu", description = "Show the time that threads waited, in nanoseconds.")
    private boolean waiting;

    @Option(names = "--wall", description = "Show running and waiting time together, in nanoseconds.")
    private boolean wall;

    Timing timing() {
        if (waiting && wall) {
            throw new PugmarkException("give --off-cpu or --wall, not both: --wall includes the waits");
        }
        return waiting ? Timing.WAITING : wall ? Timing.WALL : Timing.RECORDED;
    }
}
