package dev.pugmark.pass;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Recordings;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SummaryTest {
    @TempDir
    Path folder;

    @Test
    void aFindingKnowsItsShareAndKeepsTheSearchApart() {
        Path file = new Recordings()
                .comm(7, 7, "work")
                .mmap(Recordings.USER, 7, 0x1000, 0x1000, 0, "/nowhere/rare")
                .mmap(Recordings.USER, 7, 0x5000, 0x1000, 0, "/nowhere/hot")
                .sample(Recordings.USER, 7, 0x1010)
                .sample(Recordings.USER, 7, 0x5010)
                .sample(Recordings.USER, 7, 0x5020)
                .writeTo(folder.resolve("perf.data"));
        try (OpenRecording recording = new OpenRecording(Input.of(file), AnalysisOptions.defaults())) {
            Summary summary = recording
                    .pass()
                    .run(
                            () -> new SampleConsumer<Boolean>() {
                                @Override
                                public void accept(ResolvedSample sample) {
                                    assertThat(sample.stack().size()).isOne();
                                }

                                @Override
                                public Boolean finishBatch() {
                                    return true;
                                }
                            },
                            _ -> {});
            List<Finding> found = summary.findings();
            assertThat(found).extracting(Finding::subject).containsExactly("/nowhere/hot", "/nowhere/rare");
            Finding hot = found.getFirst();
            assertThat(hot.kind()).isEqualTo(FindingKind.UNNAMED);
            assertThat(List.of(hot.count(), hot.outOf())).containsExactly(2L, 3L);
            assertThat(hot.fact())
                    .isEqualTo("/nowhere/hot: frames without a name in 2 samples (66.67%): the file was not found");
            assertThat(hot.detail()).contains("Looked in", "/nowhere/");
            assertThat(hot.remedy()).contains("--symfs");
        }
    }
}
