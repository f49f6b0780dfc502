package dev.pugmark.e2e.kernel;

import static dev.pugmark.e2e.kernel.Kernels.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Boots of the corpus's kernel that the corpus does not have. */
@org.junit.jupiter.api.Timeout(300)
class BootsTest {
    @TempDir
    Path folder;

    private List<Object> boot(String cpu, String options) throws IOException {
        Path vmlinux = Kernels.unpack("vmlinux", folder);
        Boot.run(folder, vmlinux, vmlinux, cpu, options);
        List<Object> flags =
                List.of("--pt", folder.resolve("trace.pt"), "--image", folder.resolve("init"), "--vmlinux", vmlinux);
        Run flow = Pugmark.run(with(List.of("flow", "--format", "ip", "--strict"), flags.toArray()))
                .succeeded();
        assertThat(Kernels.shared(flow.lines(), Files.readAllLines(folder.resolve("truth"))))
                .isGreaterThan(0.97);
        return flags;
    }

    private static Map<String, Map<?, ?>> decisions(List<Object> flags, Object... more) throws IOException {
        return Kernels.decisions(Pugmark.run(
                with(List.of(with(List.of("kernel", "patches", "--json"), flags.toArray())), more)));
    }

    @Test
    void rewrittenRetpolinesFullPreemptionAndDeferredTips() throws IOException {
        List<Object> flags = boot("Haswell", "rounds=2 defer=1 mitigations=off preempt=full");
        Prerequisites.installed("/usr/include/intel-pt.h", "libipt-dev");
        Run.in(
                        folder,
                        "gcc",
                        "-O1",
                        Prerequisites.root().resolve("pugmark-export/src/test/resources/flow/libipt-addresses.c"),
                        "-o",
                        "libipt",
                        "-lipt")
                .succeeded();
        Run libipt = Run.in(
                        folder, "./libipt", "trace.pt", "init", "400000", "text@ffffffff81000000", "ffffffff81000000")
                .succeeded();
        assertThat(libipt.out().equals(Files.readString(folder.resolve("truth"))))
                .as("libipt confirms the encoding")
                .isTrue();

        Map<String, Map<?, ?>> live = decisions(flags, "--all", "--kcore", folder.resolve("kcore"));
        Map<String, Map<?, ?>> inferred = decisions(flags, "--cpuinfo", folder.resolve("cpuinfo"));
        assertThat(inferred.get("call:cond_resched").get("value")).isEqualTo("__static_call_return0");
        assertThat(inferred.values())
                .anyMatch(decision -> decision.get("reason").equals("the CPU's flags"));
        assertThat(inferred.values())
                .filteredOn(decision -> !decision.get("status").equals("assumed"))
                .hasSizeGreaterThan(80)
                .allSatisfy(decision -> assertThat(decision.get("value"))
                        .isEqualTo(live.get(decision.get("name")).get("value")));
    }

    @Test
    void aKeyThatFlipsDuringTheTrace() throws IOException {
        Map<?, ?> key = decisions(boot("EPYC-Rome", "rounds=3 flip=1")).get("key:sched_schedstats");
        assertThat(key.get("value")).isEqualTo("off");
        assertThat((List<?>) key.get("changes")).singleElement().asString().contains("value=on");
    }
}
