package dev.pugmark.linux.stat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.recording.records.AttrField;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plays a PMU under a real command. */
class StatTest {
    private final SimulatedKernel kernel = new SimulatedKernel();
    private final StatOptions options = new StatOptions();
    private final List<String> remarks = new ArrayList<>();
    private EventParser parser = new EventParser();

    /** Each event has counted 600 more than the one before, while running for {@code running} of 1,000 ns. */
    private String stat(String events, long running, StatLayout layout) {
        options.command = List.of("true");
        options.events = parser.parse(events);
        kernel.onOpen = event -> {
            event.value = 600L * ((int) event.attr.config() + 1);
            event.enabled = 1000;
            event.running = running;
            event.evicted = event.attr.is(AttrField.PINNED);
        };
        StringBuilder out = new StringBuilder();
        kernel.under(() -> new Stat(options, layout, out::append, remarks::add).run());
        return out.toString();
    }

    @Test
    void aGroupGivesScaledCountsAndTheirRatio() {
        assertThat(stat("{cycles,instructions}", 250, StatLayout.separated(",")))
                .isEqualTo("2400,,cycles,250,25.00,,\n4800,,instructions,250,25.00,2.00,insn per cycle\n");
    }

    @Test
    void eventsThatTookTurnsGiveNoRatio() {
        assertThat(stat("cycles,instructions", 500, StatLayout.table(true)))
                .containsPattern("2,400 +instructions +\\(50.00%\\)")
                .doesNotContain("insn per cycle");
    }

    @Test
    void eventsThatRanThroughoutGiveTheirRatio() {
        assertThat(stat("cycles,instructions", 1000, StatLayout.table(false))).contains("#    2.00  insn per cycle");
    }

    @Test
    void theKindsOfCoreAddUpToOneExactCountUnderTheTypedName(@TempDir Path root) {
        options.mergeCores = true;
        parser = new FakeSysfs(root).hybrid().parser();
        assertThat(stat("{cycles,instructions}", 500, StatLayout.separated(",")))
                .isEqualTo("1200,,cycles,1000,100.00,,\n2400,,instructions,1000,100.00,2.00,insn per cycle\n");
    }

    @Test
    void anEventThatNeverRanIsNotZero() {
        assertThat(stat("cycles", 0, StatLayout.json())).contains("\"counter-value\" : \"<not counted>\"");
    }

    @Test
    void aGroupThatDoesNotFitIsSplitOnlyIfWeak() {
        kernel.groupLimit = 1;
        assertThat(stat("{cycles,instructions}:W", 500, StatLayout.separated(",")))
                .isEqualTo("1200,,cycles,500,50.00,,\n2400,,instructions,500,50.00,,\n");
        assertThatThrownBy(() -> stat("{cycles,instructions}", 500, StatLayout.json()))
                .hasMessageContaining("does not fit in its group");
    }

    @Test
    void aCommandHasOneDescriptorForAllCpusSoItsCountIsNotScaled() {
        assertThat(stat("cycles", 1000, StatLayout.separated(","))).isEqualTo("600,,cycles,1000,100.00,,\n");
        assertThat(kernel.events).hasSize(1);
    }

    @Test
    void aPinnedEventThatLostItsCounterSaysSoAndTheOthersCount() {
        assertThat(stat("cycles:D,instructions", 1000, StatLayout.separated(",")))
                .contains("<not counted>,,cycles:D", "1200,,instructions");
        assertThat(remarks).singleElement().asString().contains("cycles:D is pinned");
    }

    @Test
    void aCommandsTimesAreNotGivenForAnInterval() {
        options.intervalMillis = 60_000;
        assertThat(stat("duration_time,user_time", 1000, StatLayout.separated(",")))
                .containsPattern("\\d,ns,duration_time")
                .contains("<not counted>,ns,user_time");
        assertThat(remarks).singleElement().asString().contains("whole run");
    }
}
