package dev.pugmark.e2e.flow.arm;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.e2e.flow.arm.Ran.Who;
import dev.pugmark.testkit.EtmPackets;
import dev.pugmark.testkit.EtmRecordings;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/**
 * Programs with different code at the same addresses are logged under QEMU, woven together with a kernel, and encoded.
 * OpenCSD and perf confirm the encoding; then every instruction must come out with its owner and its function.
 */
abstract class WovenPrograms {
    static final long START = 2_000_000_000L;
    private static final Pattern LINE = Pattern.compile("] (\\S+) (-?\\d+) +(\\p{XDigit}+) ([^+ ]+)");

    @TempDir
    static Path folder;

    static final List<Binary> PROGRAMS = new ArrayList<>();
    static final List<long[]> LOGS = new ArrayList<>();
    static Binary kernel;

    private final Map<Integer, String> names = new HashMap<>();
    final Random random = new Random(7);
    final Scheduler scheduler = new Scheduler(random);

    @BeforeAll
    static void logPrograms() throws IOException {
        PROGRAMS.clear();
        LOGS.clear();
        for (int seed = 1; seed <= 5; seed++) {
            PROGRAMS.add(Binary.program(folder.resolve("program" + seed), seed, seed <= 2 ? 500 : 80));
            LOGS.add(PROGRAMS.getLast().log());
        }
        kernel = Binary.kernel(folder.resolve("vmlinux"), "handle_host", 1);
    }

    static List<Ran> process(int tid, int guestPid, int program) {
        return Scheduler.process(new Who(tid, guestPid, 0, PROGRAMS.get(program)), LOGS.get(program));
    }

    byte[] frames(Map<Integer, byte[]> streams) {
        return EtmPackets.frames(new TreeMap<>(streams), random);
    }

    EtmRecordings recording(
            int version, int cpus, int configuration, int speculation, boolean isEte, Map<Integer, Integer> programs) {
        EtmRecordings recording = new EtmRecordings(version, cpus, configuration, speculation, isEte);
        recording.records.mmap(
                Recordings.KERNEL, -1, Binary.KERNEL_BASE, 0x1000, Binary.KERNEL_BASE, "[kernel.kallsyms]_text");
        new TreeMap<>(programs).forEach((pid, program) -> {
            Path file = PROGRAMS.get(program).file();
            names.put(pid, file.getFileName().toString());
            recording
                    .records
                    .exec(pid, file.getFileName().toString())
                    .mmap(Recordings.USER, pid, Binary.USER_BASE, 0x1000, 0, file.toString());
        });
        return recording;
    }

    String nameOf(Who who) {
        return who.guestPid() == 0
                ? requireNonNull(names.get(who.tid()))
                : "[guest/" + who.tid() + "/" + who.guestPid() + "]";
    }

    List<String> expected(List<Ran> ran) {
        return ran.stream()
                .map(step -> String.join(
                        " ",
                        nameOf(step.who()),
                        "" + step.who().tid(),
                        Long.toHexString(step.address()),
                        step.who().code().at(step.address()).function()))
                .toList();
    }

    static List<String> flow(Path file, Object... flags) {
        Object[] command = Stream.concat(
                        Stream.of("flow", "-i", file, "--symfs", "/", "-k", kernel.file(), "--strict"),
                        Stream.of(flags))
                .toArray();
        return instructionsOf(Pugmark.run(command));
    }

    static List<String> instructionsOf(Run run) {
        List<String> instructions = new ArrayList<>();
        for (String line : run.lines()) {
            Matcher parts = LINE.matcher(line);
            if (parts.find()) {
                instructions.add(String.join(" ", parts.group(1), parts.group(2), parts.group(3), parts.group(4)));
            }
        }
        return instructions;
    }

    /** Shows only the place where two long lists part. */
    static void assertSame(List<String> actual, List<String> expected) {
        int at = Arrays.mismatch(actual.toArray(), expected.toArray());
        if (at >= 0) {
            assertThat(actual.subList(Math.max(0, at - 5), Math.min(actual.size(), at + 5)))
                    .as("around line %d of %d", at, expected.size())
                    .isEqualTo(expected.subList(Math.max(0, at - 5), Math.min(expected.size(), at + 5)));
        }
    }
}
