package dev.pugmark.export.text.script;

import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.Pipeline;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.PerfData;
import java.io.OutputStream;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Prints every sample. The text is made on all threads, and written in order. */
public final class Script {
    private Script() {}

    public static Summary print(PerfData data, AnalysisOptions analysis, ScriptOptions options, OutputStream out) {
        // Buffers go round, since a large recording makes gigabytes of text.
        Queue<TextBuffer> spare = new ConcurrentLinkedQueue<>();
        return Pipeline.run(
                data,
                BranchTexts.withRuns(analysis, options.fields()),
                () -> new SamplePrinter(
                        data.header(), options, analysis.itrace().disassembler(), spare),
                text -> {
                    text.flushTo(out);
                    spare.add(text);
                });
    }
}
