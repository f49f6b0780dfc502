package dev.pugmark.linux.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.FakeSysfs;
import dev.pugmark.linux.SimulatedKernel;
import dev.pugmark.linux.record.MemoryEvents;
import dev.pugmark.linux.stat.Stat;
import dev.pugmark.linux.stat.StatLayout;
import dev.pugmark.linux.stat.StatOptions;
import dev.pugmark.linux.sys.Errno;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Events on processors with several kinds of core. */
class HybridEventsTest {
    @TempDir
    Path root;

    private static String table(String name, String code) {
        return "{\"Events\": [{\"EventName\": \"%s\", \"EventCode\": \"%s\"}]}".formatted(name, code);
    }

    private List<String> encodings(FakeSysfs machine, String folder, String events) {
        return new EventParser(new EventCatalog(machine.sysfs(), root.resolve(folder)))
                .parse(events).stream()
                        .map(group -> "%s %x"
                                .formatted(
                                        group.leader().pmu(),
                                        group.leader().attr().config()))
                        .toList();
    }

    @Test
    void aKindOfCoreThatIsOfflineIsNotTakenForAnyCpu() {
        FakeSysfs machine = new FakeSysfs(root).hybrid().pmu("cpu_atom", "cpus=");
        assertThat(machine.parser().parse("cycles,mem-loads,{instructions,branches},cpu_*/event=1/"))
                .hasSize(4)
                .flatMap(EventGroup::members)
                .allSatisfy(event -> assertThat(event.pmu() + event.cpus()).isEqualTo("cpu_core[0]"));
        assertThat(MemoryEvents.choose(machine.sysfs(), true, true, 0).events()).doesNotContain("cpu_atom");
        assertThatThrownBy(() -> machine.parser().parse("cpu_atom/cycles/"))
                .hasMessageContaining("cpu_atom are offline");
    }

    @Test
    void eachOfIntelsFilesGoesToItsOwnKindOfCore() {
        FakeSysfs machine = new FakeSysfs(root)
                .hybrid()
                .write("ARL/arrowlake_lioncove_core.json", table("BOTH", "0x11"))
                .write(
                        "ARL/arrowlake_skymont_core.json",
                        "[" + table("BOTH", "0x22") + "," + table("SMALL", "0x44") + "]")
                .write("ARL/arrowlake_crestmont_core.json", table("BOTH", "0x33"));
        assertThat(encodings(machine, "ARL", "both,small"))
                .containsExactly("cpu_core 11", "cpu_atom 22", "cpu_atom 44");
        assertThat(encodings(machine, "ARL", "cpu_atom/both/")).containsExactly("cpu_atom 22");
        assertThatThrownBy(() -> encodings(machine, "ARL", "cpu_core/small/")).isInstanceOf(PugmarkException.class);
        machine.pmu("cpu_lowpower", "type=11 cpus=2 format/event=config:0-7");
        assertThat(encodings(machine, "ARL", "both"))
                .contains("cpu_lowpower 33")
                .hasSize(3);
    }

    @Test
    void aMachineWithOneKindTakesItsOwnFileFromAHybridsFolder() {
        FakeSysfs machine = new FakeSysfs(root)
                .intel()
                .write("ADL/alderlake_goldencove_core.json", table("BOTH", "0x11"))
                .write("ADL/alderlake_gracemont_core.json", table("BOTH", "0x22"));
        assertThatThrownBy(() -> encodings(machine, "ADL", "both")).hasMessageContaining("goldencove and gracemont");
        assertThat(encodings(machine.pmu("cpu", "caps/pmu_name=gracemont"), "ADL", "both"))
                .containsExactly("cpu 22");
    }

    @Test
    void aTableThatNamesNoKindIsNotGivenToTheFirst() {
        FakeSysfs machine = bigLittle()
                .write("cortex-a76/cache.json", table("OWN", "0x52"))
                .write("other/cache.json", table("OWN", "0x52"));
        assertThat(encodings(machine, "cortex-a76", "own")).containsExactly("armv8_cortex_a76 52");
        assertThatThrownBy(() -> encodings(machine, "other", "own")).hasMessageContaining("which kind of core");
        assertThat(encodings(machine, "other", "armv8_cortex_a76/own/")).containsExactly("armv8_cortex_a76 52");
    }

    /** Before Linux 5.13 the upper half is out of range; from then until 6.6 Arm's PMUs do not claim it. */
    @ParameterizedTest
    @ValueSource(ints = {0, Errno.EINVAL, Errno.ENOENT})
    void bigLittleIsCountedWithOrWithoutTheExtendedType(int errno) {
        SimulatedKernel kernel = new SimulatedKernel();
        kernel.refusal = attr -> attr.config() >>> 32 != 0 ? errno : 0;
        // The thread spends 100 ns on each CPU. A plain event for any CPU goes to the first PMU, and misses the others.
        kernel.onOpen = event -> {
            long kind = event.attr.config() >>> 32;
            List<Integer> cpus = event.cpu >= 0 ? List.of(event.cpu) : kind == 9 ? List.of(2, 3) : List.of(0, 1);
            event.value = cpus.stream().mapToLong(cpu -> cpu < 2 ? 10 : 700).sum();
            event.running = 100L * cpus.size();
            event.enabled = 400;
        };
        StatOptions options = new StatOptions();
        options.command = List.of("true");
        options.events = bigLittle().parser().parse("instructions");
        options.mergeCores = true;
        StringBuilder out = new StringBuilder();
        kernel.under(() -> new Stat(options, StatLayout.separated(","), out::append, out::append).run());
        assertThat(out).hasToString("1420,,instructions,400,100.00,,\n");
    }

    private FakeSysfs bigLittle() {
        return new FakeSysfs(root)
                .pmu("armv8_cortex_a55", "type=8 cpus=0-1 format/event=config:0-15")
                .pmu("armv8_cortex_a76", "type=9 cpus=2-3 format/event=config:0-15");
    }
}
