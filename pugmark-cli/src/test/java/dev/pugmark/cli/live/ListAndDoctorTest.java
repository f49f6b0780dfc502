package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ListAndDoctorTest {
    @TempDir
    Path folder;

    @Test
    void libpfmGivesVendorsNames() {
        Prerequisites.require(EventCatalog.hasLibpfm(), "libpfm4 is not installed");
        Sandbox sandbox = new Sandbox(folder);
        String skylake = "LIBPFM_FORCE_PMU=skl pugmark list ";
        // Event 0xd1 with unit mask 0x20, by Intel's manual.
        assertThat(sandbox.sh(skylake + "--explain mem_load_retired.l3_miss:upp")
                        .succeeded()
                        .out())
                .containsPattern("config +0x20d1\n")
                .containsPattern("precise_ip +2");
        assertThat(sandbox.sh(skylake + "--explain mem_load_retired.l3_mis").err())
                .contains("did you mean mem_load_retired.l3_miss");
    }

    @Test
    void anotherMachinesTreeIsListedAndExplained() throws IOException {
        Path pmu = folder.resolve("bus/event_source/devices/armv8_pmuv3");
        for (String file : List.of(
                "type=8",
                "cpus=0-3",
                "format/event=config:0-15",
                "format/long=config1:0",
                "events/stall=event=0x003c")) {
            Path path = pmu.resolve(file.split("=", 2)[0]);
            Files.createDirectories(path.getParent());
            Files.writeString(path, file.split("=", 2)[1]);
        }
        assertThat(Pugmark.run("list", "--sysfs", folder, "pmu").lines())
                .singleElement()
                .asString()
                .contains("armv8_pmuv3/stall/");
        assertThat(Pugmark.run("list", "--sysfs", folder, "--explain", "armv8_pmuv3/stall,long/")
                        .succeeded()
                        .out()
                        .replaceAll(" +", " "))
                .contains(" type 8\n", " config 0x3c\n", " config1 0x1\n");
        assertThat(Pugmark.run("list", "--sysfs", folder.resolve("none")).err()).contains("holds no PMUs");
    }

    @Test
    void doctorAndListAgreeWithPerfOnHardwareCounters() {
        boolean hardware = !new Sandbox(folder)
                .sh(Prerequisites.tool("perf") + " stat -e cycles:u true")
                .err()
                .contains("not supported");
        assertThat(Pugmark.run("list", "hw").succeeded().out().contains(" cycles "))
                .isEqualTo(hardware);
        assertThat(Pugmark.run("doctor", "--json").succeeded().out().replaceAll("\"title\":\"[^\"]*\",", ""))
                .contains(
                        "\"hardware_counters\":{\"verdict\":\"" + (hardware ? "yes" : "no"),
                        "\"user_mode\":{\"verdict\":\"yes",
                        "\"second_mmap_other_size\":{\"verdict\":\"no");
    }

    @Test
    void theSelfTestPassesNamesNothingPrivateAndLeavesNothing() {
        Run run = new Sandbox(folder)
                .sh("mkdir secret; TMPDIR=$PWD/secret pugmark doctor --self-test && rmdir secret")
                .succeeded();
        assertThat(run.out())
                .containsPattern("Software counter +pass")
                .containsPattern("Stacks, unwound later +pass")
                .doesNotContain(" fail ", "secret", "0x");
    }
}
