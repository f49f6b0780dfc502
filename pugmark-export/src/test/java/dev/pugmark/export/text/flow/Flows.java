package dev.pugmark.export.text.flow;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Run;
import dev.pugmark.trace.flow.GivenImage;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Prints a flow into a {@link Run}, with the findings as its errors, and the status 1 for a refusal. */
final class Flows {
    private Flows() {}

    static AnalysisOptions withCode(Object image) {
        return AnalysisOptions.defaults().withCode(List.of(GivenImage.parse(image.toString())));
    }

    static Run print(Input input, AnalysisOptions options, String format, Consumer<FlowReport> choice) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        List<String> errors = new ArrayList<>();
        FlowReport report = new FlowReport(out, finding -> errors.add(finding.line()));
        report.format = FlowReport.Format.valueOf(format.toUpperCase(Locale.ROOT));
        choice.accept(report);
        boolean isWhole = false;
        try (OpenRecording recording = new OpenRecording(input, options)) {
            try {
                isWhole = report.print(recording);
            } finally {
                errors.addAll(Finding.lines(recording.findings().list()));
            }
        } catch (PugmarkException e) {
            errors.add(e.getMessage());
        }
        return new Run(List.of(format), isWhole ? 0 : 1, out.toString(UTF_8), String.join("\n", errors));
    }
}
