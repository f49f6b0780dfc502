package dev.pugmark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.RollingProfile;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.export.text.report.Hottest;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code fast} runs for 100 ms on a core of 4 GHz, and {@code slow} for 300 ms on one of 1 GHz. */
class HybridTest {
    private static final long MILLISECOND = 1_000_000;
    private static final long FAST = 0x1000;
    private static final long SLOW = 0x2000;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "cpu_core/cycles/P, cpu_atom/cycles/P, true, cycles:P",
        "cpu_core/cycles:Pu/, cpu_atom/cycles:Pu/, false, cycles:Pu",
        "armv8_cortex_a76/cycles/, armv8_cortex_a55/cycles/, true, cycles",
        "cycles:u, cycles:u, true, cycles:u"
    })
    void sharesOfCyclesMeanTime(String big, String little, boolean byFrequency, String shown) throws IOException {
        Run run = report(record(big, little, byFrequency));
        assertThat(rows(run)).containsExactly("75.00%,[k] slow", "25.00%,[k] fast");
        assertThat(run.out()).containsOnlyOnce("of event '" + shown + "'").contains("(approx.): 7000000");
        assertThat(run.err()).contains("by time", "25.00%", "75.00%");
    }

    @Test
    void otherEventsAreAddedAndEncodingsStayApart() throws IOException {
        assertThat(rows(report(record("cpu_core/instructions/", "cpu_atom/instructions/", true))))
                .containsExactly("57.14%,[k] fast", "42.86%,[k] slow");
        assertThat(rows(report(record("cpu_core/event=0x24/", "cpu_atom/event=0x24/", true))))
                .containsExactly("100.00%,[k] fast", "100.00%,[k] slow");
    }

    @Test
    void theKindsCanBeParted() throws IOException {
        Path file = cycles();
        assertThat(rows(report(file, "--no-hybrid-merge"))).containsExactly("100.00%,[k] fast", "100.00%,[k] slow");
        assertThat(rows(Pugmark.run("report", "-i", file, "-t", ",", "--sort", "core_kind")))
                .containsExactly("75.00%,cpu_atom", "25.00%,cpu_core");
        assertThat(Pugmark.run("export", "-i", file, "--format", "folded", "-o", "-", "--event", "cpu_atom")
                        .out())
                .contains("slow")
                .doesNotContain("fast");
    }

    @Test
    void exportsAndDiffHaveBothKinds() throws IOException {
        Path file = cycles();
        List<String> folded = Pugmark.run("export", "-i", file, "--format", "folded", "-o", "-", "--weight", "period")
                .lines();
        assertThat(folded)
                .hasSize(2)
                .anyMatch(line -> line.matches(".*fast.* 1750000\\d\\d"))
                .anyMatch(line -> line.matches(".*slow.* 5249999\\d\\d|.*slow.* 5250000\\d\\d"));
        Run diff = Pugmark.run("diff", file, file).succeeded();
        assertThat(diff.lines()).anyMatch(line -> line.matches(".*75.00%.*slow.*"));
        assertThat(diff.err()).doesNotContain("only");
    }

    @Test
    void theTableOfProfileAndTheTimelineHaveBothKinds() throws IOException {
        Profile profile = Profile.of(
                new OpenRecording(Input.of(cycles()), AnalysisOptions.defaults()).pass(), Breakdown.STACKS.logged());
        assertThat(Hottest.of(profile, 0, 0, _ -> 5))
                .containsPattern("75.00%.*slow")
                .contains("402 samples of cycles:P");
        // A millisecond on each kind, at the mean speed.
        assertThat(profile.log().period(1))
                .isEqualTo(profile.log().period(profile.log().size() - 1))
                .isBetween(1_745_000L, 1_760_000L);
    }

    @Test
    void topKeepsOneEventFromSnapshotToSnapshot() throws IOException {
        RollingProfile rolling =
                new RollingProfile(AnalysisOptions.defaults().inlining(false), Breakdown.STACKS, Long.MAX_VALUE);
        rolling.follow(rolling.open(Input.of(cycles())));
        Profile snapshot = Objects.requireNonNull(rolling.snapshot());
        List<Event> events = snapshot.summary().events();
        assertThat(events)
                .hasSize(1)
                .isEqualTo(Objects.requireNonNull(rolling.snapshot()).summary().events());
        assertThat(Hottest.of(snapshot, 0, 0, _ -> 5)).containsPattern("75.00%.*slow");
    }

    @Test
    void scriptKeepsWhatWasRecorded() throws IOException {
        assertThat(Pugmark.run("script", "-i", cycles(), "-F", "period,event").out())
                .containsPattern("4000000 +cpu_core/cycles/P")
                .containsPattern("1000000 +cpu_atom/cycles/P");
    }

    private static Run report(Path file, String... flags) {
        return Pugmark.run(Stream.concat(Stream.of("report", "-i", file, "-t", ",", "--sort", "sym"), Stream.of(flags))
                        .toArray())
                .succeeded();
    }

    private static List<String> rows(Run run) {
        return run.lines().stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(String::strip)
                .toList();
    }

    private Path cycles() throws IOException {
        return record("cpu_core/cycles/P", "cpu_atom/cycles/P", true);
    }

    private Path record(String big, String little, boolean byFrequency) throws IOException {
        Recordings records = new Recordings();
        addEvent(records, 1, big, byFrequency);
        addEvent(records, 2, little, byFrequency);
        records.record(RecordType.KSYMBOL, 0, FAST, 16, 0, "fast", 0L, 0L, 0L);
        records.record(RecordType.KSYMBOL, 0, SLOW, 16, 0, "slow", 0L, 0L, 0L);
        long time = addSamples(records, 1, FAST, 100, 4 * MILLISECOND, MILLISECOND);
        addSamples(records, 2, SLOW, 300, MILLISECOND, time);
        byte[] pipe = records.toPipe();
        // Without the attr that comes with it.
        int ownAttr = 8 + 128;
        System.arraycopy(pipe, 16 + ownAttr, pipe, 16, pipe.length - 16 - ownAttr);
        return Files.write(folder.resolve("perf.data"), Arrays.copyOf(pipe, pipe.length - ownAttr));
    }

    private static void addEvent(Recordings records, long id, String name, boolean byFrequency) {
        EventAttr attr = EventAttr.ZERO
                .with(AttrField.SIZE, 128)
                .with(AttrField.CONFIG, (3 + id) << 32)
                .with(AttrField.FREQ, byFrequency ? 1 : 0)
                .with(AttrField.SAMPLE_PERIOD, 1000)
                .with(AttrField.SAMPLE_ID_ALL, 1)
                .with(
                        AttrField.SAMPLE_TYPE,
                        SampleType.IDENTIFIER | SampleType.IP | SampleType.TID | SampleType.TIME | SampleType.PERIOD);
        records.record(RecordType.ATTR, 0, attr.toBytes(ByteOrder.LITTLE_ENDIAN), id);
        records.record(RecordType.EVENT_UPDATE, 0, 2L, id, name);
    }

    /** The kernel starts with a period of 1, and the thread sleeps now and then: neither says how fast it ran. */
    private static long addSamples(Recordings records, long id, long ip, int count, long period, long from) {
        long time = from;
        for (int i = 0; i <= count; i++) {
            time += i % 10 == 5 ? 7 * MILLISECOND : MILLISECOND;
            records.record(RecordType.SAMPLE, Recordings.KERNEL, id, ip, 7, 7, time, i == 0 ? 1L : period);
        }
        return time;
    }
}
