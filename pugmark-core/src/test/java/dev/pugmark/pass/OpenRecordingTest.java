package dev.pugmark.pass;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.testkit.Recordings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenRecordingTest {
    private static final int SWITCH = 14;
    private static final int OUT = 1 << 13;

    @TempDir
    Path folder;

    @Test
    void onePassGivesEventsAndSamplesAndTheNextSeesTheSameImages() {
        Path file = new Recordings()
                .comm(7, 7, "work")
                .mmap(Recordings.USER, 7, 0x1000, 0x1000, 0, "/nowhere/work")
                .mmap(Recordings.USER, 7, 0x5000, 0x1000, 0, "//anon")
                .mmap(Recordings.KERNEL, -1, -0x1000_0000, 0x1000, 0, "[ext4]")
                .sample(Recordings.USER, 7, 0x1010)
                .sideBand(SWITCH, OUT, 7, 7)
                .sideBand(SWITCH, 0, 7, 7)
                .sample(Recordings.USER, 7, 0x5010)
                .sample(Recordings.KERNEL, 7, -0x1000_0000 + 16)
                .writeTo(folder.resolve("perf.data"));
        List<String> heard = new ArrayList<>();
        MachineListener listener = new MachineListener() {
            @Override
            public void mapped(MmapRecord mmap) {
                heard.add(mmap.path());
            }

            @Override
            public void switched(Switch change) {
                heard.add(change.at().tid() + " " + change.kind());
            }
        };
        try (OpenRecording recording = new OpenRecording(Input.of(file), AnalysisOptions.defaults())) {
            List<Location> first = locations(recording.pass().subscribe(listener));
            assertThat(heard).containsExactly("/nowhere/work", "//anon", "[ext4]", "7 OUT", "7 IN");
            assertThat(recording.passes()).isOne();
            assertThat(first).hasSize(3).isEqualTo(locations(recording.pass()));
        }
    }

    private static List<Location> locations(Pass pass) {
        List<Location> all = Collections.synchronizedList(new ArrayList<>());
        pass.run(
                () -> new SampleConsumer<Boolean>() {
                    @Override
                    public void accept(ResolvedSample sample) {
                        all.add(sample.location());
                    }

                    @Override
                    public Boolean finishBatch() {
                        return true;
                    }
                },
                _ -> {});
        return all;
    }
}
