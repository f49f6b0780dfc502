package dev.pugmark.linux.stat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.Crowd;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.recording.records.EventAttr;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Counts on a simulated machine of two sockets and 256 CPUs. CPU n counts n, and a thread its id. */
class ManyCpusStatTest {
    @TempDir
    static Path root;

    private static FakeSysfs machine;

    private final SimulatedKernel kernel = new SimulatedKernel();
    private final StatOptions options = new StatOptions();
    private final List<String> remarks = new ArrayList<>();

    @BeforeAll
    static void describe() {
        machine = new FakeSysfs(root)
                .intel()
                .sockets(2, 64)
                .pmu("power", "type=22 cpumask=0,64 format/event=config:0-7")
                .pmu("first_only", "type=23 cpumask=0 format/event=config:0-7")
                .pmu("cstate_core", "type=24 cpumask=0-127 format/event=config:0-7");
    }

    private List<String> stat(String cpus, Aggregation aggregation, String events, StatLayout layout) {
        options.scope = cpus.isEmpty() ? options.scope : new Scope(List.of(), List.of(), Cpus.parse(cpus), true);
        options.topology = machine.sysfs().topology();
        options.aggregation = aggregation;
        options.timeoutMillis = 1;
        options.events = machine.parser().parse(events);
        kernel.onOpen = event -> {
            event.value = event.cpu < 0
                    ? event.thread
                    : event.attr.type() > EventAttr.TYPE_RAW ? 1000 + event.cpu : event.cpu;
            event.enabled = 10;
            event.running = 10;
        };
        StringBuilder out = new StringBuilder();
        kernel.under(() -> new Stat(options, layout, out::append, remarks::add).run());
        return out.toString()
                .lines()
                .map(line -> line.replaceFirst(",\\d+,100.00,.*", ""))
                .toList();
    }

    private List<String> stat(String cpus, Aggregation aggregation, String events) {
        return stat(cpus, aggregation, events, StatLayout.separated(","));
    }

    @ParameterizedTest
    @CsvSource({"0-255, 2064", "5, 1000", "5-9, 1000", "200, 1064", "63-64, 2064"})
    void anUncoreEventCountsOnceForEachChosenSocket(String cpus, int count) {
        assertThat(stat(cpus, Aggregation.ALL, "power/event=1/")).containsExactly(count + ",,power/event=1/");
    }

    @Test
    void aUnitIsShownUnderTheCpuThatStandsForIt() {
        assertThat(stat("200", Aggregation.CPU, "cycles,power/event=1/,cstate_core/event=1/,first_only/event=1/"))
                .containsExactly(
                        "CPU200,200,,cycles",
                        "CPU64,1064,,power/event=1/",
                        "CPU72,1072,,cstate_core/event=1/",
                        "CPU200,<not counted>,,first_only/event=1/");
        assertThat(remarks)
                .singleElement()
                .asString()
                .contains("first_only/event=1/ does not exist on the chosen CPUs");
    }

    @Test
    void socketsAndCoresAddUpTheirCpus() {
        assertThat(stat("0-255", Aggregation.SOCKET, "cycles,power/event=1/"))
                .containsExactly(
                        "S0,128,12224,,cycles",
                        "S0,1,1000,,power/event=1/",
                        "S1,128,20416,,cycles",
                        "S1,1,1064,,power/event=1/");
        assertThat(stat("0-255", Aggregation.CORE, "cycles"))
                .hasSize(128)
                .startsWith("S0-D0-C0,2,128,,cycles")
                .endsWith("S1-D0-C63,2,382,,cycles");
        assertThat(stat("0-255", Aggregation.CPU, "cycles")).hasSize(256).endsWith("CPU255,255,,cycles");
    }

    @Test
    void theOtherLayoutsNameThePlaceAsPerfDoes() {
        assertThat(stat("65,193", Aggregation.CORE, "cycles", StatLayout.json()))
                .singleElement()
                .asString()
                .startsWith("{\"core\" : \"S1-D0-C1\", \"aggregate-number\" : 2, \"counter-value\" : \"258.000000\"");
        options.intervalMillis = 60_000;
        assertThat(String.join("\n", stat("65,193", Aggregation.SOCKET, "cycles", StatLayout.table(false))))
                .matches("# +time socket cpus +counts unit events\n +[0-9.]+ S1 +2 +258 +cycles *");
    }

    @Test
    void eachOfTwoThousandThreadsGetsItsLineTheBusiestFirst() {
        try (Crowd crowd = new Crowd(2000)) {
            options.scope = crowd.scope();
            assertThat(stat("", Aggregation.THREAD, "cycles"))
                    .isEqualTo(crowd.ids().stream()
                            .sorted(Comparator.reverseOrder())
                            .map(id -> "a_b-" + id + "," + id + ",,cycles")
                            .toList());
        }
    }
}
