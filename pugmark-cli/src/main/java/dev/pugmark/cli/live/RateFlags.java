package dev.pugmark.cli.live;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.record.CallGraph;
import dev.pugmark.linux.record.RecordOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how often to sample, and with what stacks. */
final class RateFlags {
    @Option(
            names = {"-F", "--freq"},
            paramLabel = "HZ",
            description = "Samples a second, or max. Default: 4000, and 1000 in top.")
    @Nullable
    String frequency;

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Take a sample every N events.")
    @Nullable
    String period;

    @Option(names = "-g", description = "Take stacks by frame pointer.")
    boolean stacks;

    @Option(
            names = "--call-graph",
            paramLabel = "MODE",
            description = "Take stacks: auto[,SIZE], fp[,DEPTH][,defer], dwarf[,SIZE] or lbr.")
    @Nullable
    String callGraph;

    void applyTo(RecordOptions options) {
        options.frequency = "max".equals(frequency) ? RecordOptions.HIGHEST_FREQUENCY : positive("-F", frequency);
        options.period = positive("-c", period);
        options.callGraph =
                callGraph != null ? CallGraph.parse(callGraph) : stacks ? CallGraph.FRAME_POINTERS : CallGraph.NONE;
    }

    /** The flag's value; 0 if it was not given. */
    private static long positive(String flag, @Nullable String text) {
        try {
            long value = text == null ? 0 : Long.decode(text);
            if (text == null || value > 0) {
                return value;
            }
        } catch (NumberFormatException e) {
            throw new PugmarkException(flag + " needs a whole number, not " + text, e);
        }
        throw new PugmarkException(flag + " needs a number above zero, not " + text);
    }
}
