package dev.pugmark.e2e.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.PtPackets;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlowFlagsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"14, 0x4000", "15, 0x8000"})
    void explainShowsTheBitOfTheKernelsLevel(int bit, String config) throws IOException {
        Path pmu = Files.createDirectories(folder.resolve("bus/event_source/devices/cs_etm/format"));
        Files.writeString(pmu.resolveSibling("type"), "8\n");
        Files.writeString(pmu.resolve("contextid"), "config:" + bit + "\n");
        Files.writeString(pmu.resolve("contextid1"), "config:14\n");
        Files.writeString(pmu.resolve("contextid2"), "config:15\n");
        assertThat(Pugmark.run("list", "--explain", "cs_etm/contextid/u", "--sysfs", folder)
                        .succeeded()
                        .out())
                .containsPattern("config +" + config + "\n");
    }

    @ParameterizedTest
    @CsvSource({"--tid=1, need a recording", "--image=CODE, add @ADDRESS", "--image=absent@10, no such file"})
    void aFlagThatDoesNotSuitRawPacketsIsRefused(String flag, String reason) throws IOException {
        Path code = Files.write(folder.resolve("code"), new byte[] {(byte) 0x90});
        Path trace = Files.write(
                folder.resolve("trace"), new PtPackets().sync(0x1000).toBytes());
        Run run = Pugmark.run("flow", "--pt", trace, "--image", code + "@1000", flag.replace("CODE", code.toString()));
        assertThat(run.status()).isOne();
        assertThat(run.err()).contains(reason);
    }
}
