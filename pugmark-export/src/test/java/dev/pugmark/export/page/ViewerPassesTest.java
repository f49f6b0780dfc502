package dev.pugmark.export.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.trace.samples.Itrace;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ViewerPassesTest {
    @Test
    void samplesAndSwitchesTakeOnePass(@TempDir Path folder) {
        Path file = new Recordings()
                .comm(7, 7, "work")
                .sample(Recordings.USER, 7, 0x1010)
                .sideBand(14, 1 << 13, 7, 7)
                .sideBand(14, 0, 8, 8)
                .sideBand(14, 0, 7, 7)
                .writeTo(folder.resolve("perf.data"));
        OpenRecording recording =
                new OpenRecording(Input.of(file), AnalysisOptions.defaults().with(Itrace.EXACT));
        ByteArrayOutputStream page = new ByteArrayOutputStream();
        new Viewer(new Request(
                        recording,
                        null,
                        null,
                        false,
                        new SourceFiles(SourceFiles.Use.NONE, List.of()),
                        (_, pass) -> pass.get()))
                .write(page);
        // Only a switch names the second thread.
        assertThat(page.toString(UTF_8)).containsPattern("\"tid\": ?8");
        assertThat(recording.passes()).isOne();
    }

    @Test
    void waitsStayOutOfTheFiguresOfTheRecordedSamples(@TempDir Path folder) {
        int contextSwitch = 26;
        Path file = new Recordings()
                .withFlag(contextSwitch)
                .exec(7, "work")
                .sample(Recordings.USER, 7, 0x1010)
                .sideBand(14, 1 << 13, 7, 7)
                .sideBand(14, 0, 7, 7)
                .writeTo(folder.resolve("perf.data"));
        Viewer viewer = new Viewer(new Request(
                new OpenRecording(Input.of(file), AnalysisOptions.defaults()),
                null,
                null,
                false,
                new SourceFiles(SourceFiles.Use.NONE, List.of()),
                (_, pass) -> pass.get()));
        assertThat(viewer.selection().profile().summary().findings())
                .noneMatch(finding -> finding.line().contains("blocked time"));
        ByteArrayOutputStream page = new ByteArrayOutputStream();
        viewer.write(page);
        assertThat(page.toString(UTF_8))
                .containsPattern("\"name\": ?\"off-cpu\"")
                .contains("of the blocked time has no stack");
        assertThat(viewer.selection().profile().summary().samples()).isOne();
    }
}
