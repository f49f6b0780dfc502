package dev.pugmark.export.text.script;

import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Summary;
import java.io.OutputStream;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Prints every sample. The text is made on all threads, and written in order. */
public final class Script {
    private Script() {}

    public static Summary print(OpenRecording recording, ScriptOptions options, OutputStream out) {
        AnalysisOptions analysis = recording.options();
        // Buffers go round, since a large recording makes gigabytes of text.
        Queue<TextBuffer> spare = new ConcurrentLinkedQueue<>();
        return recording
                .pass(BranchTexts.withRuns(analysis, options.fields()))
                .including(options.sideRecords())
                .run(
                        () -> new SamplePrinter(
                                recording.data().header(),
                                options,
                                analysis.itrace().disassembler(),
                                spare),
                        text -> {
                            text.flushTo(out);
                            spare.add(text);
                        });
    }
}
