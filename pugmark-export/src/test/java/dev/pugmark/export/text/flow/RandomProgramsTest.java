package dev.pugmark.export.text.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.recording.perfdata.Bare;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RandomProgramsTest {
    @TempDir
    Path folder;

    @Test
    void libiptAndWeDecodeThePathThatWasEncoded() throws IOException {
        Prerequisites.installed("/usr/include/intel-pt.h", "libipt-dev");
        Path source = Prerequisites.root().resolve("pugmark-export/src/test/resources/flow/libipt-addresses.c");
        Run.in(folder, Prerequisites.tool("gcc"), "-O1", source, "-o", "libipt", "-lipt")
                .succeeded();
        for (int seed = 0; seed < 60; seed++) {
            // The long ones are cut into several chunks.
            RandomRun run = new RandomRun(seed, seed % 10 == 0 ? 150_000 : 5000);
            Path trace = Files.write(folder.resolve("trace" + seed), run.packets.toBytes());
            Path code = Files.write(folder.resolve("code" + seed), run.code.toBytes());
            String base = Long.toHexString(run.base);
            int jobs = 1 + seed % 3;
            assertSame(
                    Flows.print(
                                    Input.of(trace, Bare.PtPackets.of(null)),
                                    Flows.withCode(code + "@" + base),
                                    "ip",
                                    report -> {
                                        report.isStrict = true;
                                        report.jobs = jobs;
                                    })
                            .succeeded()
                            .out(),
                    run.truth.toString());
            assertSame(Run.in(folder, "./libipt", trace, code, base).succeeded().out(), run.truth.toString());
        }
    }

    @Test
    @org.junit.jupiter.api.Timeout(120)
    void damagedPacketsAndCodeNeverFailAndDecodeAlikeOnAnyNumberOfThreads() throws IOException {
        for (int seed = 0; seed < 120; seed++) {
            Random random = new Random(seed);
            RandomRun run = new RandomRun(seed, seed % 20 == 0 ? 100_000 : 2000);
            Path trace = Files.write(folder.resolve("trace" + seed), damaged(run.packets.toBytes(), random, 16));
            Path code = Files.write(folder.resolve("code" + seed), damaged(run.code.toBytes(), random, 0));
            String format = List.of("ip", "calls", "text", "packets").get(seed % 4);
            IntFunction<Run> decode = jobs -> Flows.print(
                            Input.of(trace, Bare.PtPackets.of("6/78")),
                            Flows.withCode(code + "@" + Long.toHexString(run.base)),
                            format,
                            report -> report.jobs = jobs)
                    .succeeded();
            Run alone = decode.apply(1);
            Run parallel = decode.apply(3);
            assertThat(alone.out().equals(parallel.out()) && alone.err().equals(parallel.err()))
                    .as("seed %d", seed)
                    .isTrue();
        }
    }

    private static byte[] damaged(byte[] bytes, Random random, int from) {
        for (int i = random.nextInt(bytes.length / 30); i > 0; i--) {
            bytes[random.nextInt(from + 1, bytes.length)] = (byte) (random.nextInt(4) == 0 ? 2 : random.nextInt());
        }
        return Arrays.copyOf(bytes, bytes.length - random.nextInt(8));
    }

    private static void assertSame(String actual, String expected) {
        assertThat(expected).isNotEmpty();
        assertThat(Arrays.mismatch(actual.lines().toArray(), expected.lines().toArray()))
                .as("the first line that differs")
                .isEqualTo(-1);
    }
}
