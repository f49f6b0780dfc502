package dev.pugmark.cli;

import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Input;
import picocli.CommandLine.Mixin;

/** The flags of the commands that add samples up. */
class ProfileFlags extends AnalysisFlags {
    @Mixin
    private final HybridFlag hybrid = new HybridFlag();

    @Mixin
    private final TimingFlags time = new TimingFlags();

    Timing timing() {
        return time.timing();
    }

    @Override
    AnalysisOptions options(Input input) {
        return super.options(input).joiningCores(hybrid.joinsCores()).with(time.timing());
    }
}
