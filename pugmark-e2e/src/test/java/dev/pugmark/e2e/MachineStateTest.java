package dev.pugmark.e2e;

import static dev.pugmark.testkit.Recordings.DEFERRED_MARKER;
import static dev.pugmark.testkit.Recordings.GUEST_KERNEL;
import static dev.pugmark.testkit.Recordings.GUEST_USER;
import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.KERNEL_MARKER;
import static dev.pugmark.testkit.Recordings.USER;
import static dev.pugmark.testkit.Recordings.USER_MARKER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Recordings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which thread and which file a sample belongs to, as processes come and go. */
class MachineStateTest {
    private static final long TEXT = 0xffffffff81000000L;

    @TempDir
    Path folder;

    @Test
    void aChildStartsWithItsParentsMappingsAndThenHasItsOwn() {
        Recordings recording = started()
                .fork(2, 2, 1)
                .mmap(USER, 1, 0x1000, 0x1000, 0, "/parent-later")
                .sample(USER, 2, 0x1010)
                .sample(USER, 1, 0x1010)
                .fork(1, 3, 1)
                .comm(1, 3, "worker")
                .sample(USER, 1, 3, 0x1010, new long[0]);
        assertThat(places(recording))
                .containsExactly(
                        "shell 2 (/shell+0x10)", "shell 1 (/parent-later+0x10)", "worker 3 (/parent-later+0x10)");
    }

    @Test
    void execEndsTheOldMappingsOnceTheNewProgramRuns() {
        Recordings recording = started()
                .exec(1, "tool")
                .mmap(USER, 1, 0x9000, 0x1000, 0, "/tool")
                .sample(KERNEL, 1, 1, TEXT, new long[] {USER_MARKER, 0x1010})
                .sample(USER, 1, 0x9010, 0x1011);
        assertThat(Pugmark.run("script", "-i", write(recording), "-F", "ip,dso")
                        .succeeded()
                        .out()
                        .strip()
                        .split("\\s+", -1))
                .containsExactly("1010", "(/shell)", "9010", "(/tool)", "1011", "([unknown])");
    }

    @Test
    void aReusedPidIsANewProcess() {
        Recordings recording = started()
                .fork(2, 2, 1)
                .exec(2, "first")
                .mmap(USER, 2, 0x9000, 0x1000, 0, "/first")
                .sample(USER, 2, 0x9000)
                .exit(2)
                .fork(2, 2, 1)
                .sample(USER, 2, 0x9000);
        assertThat(places(recording)).containsExactly("first 2 (/first+0x0)", "shell 2 ([unknown])");
    }

    @Test
    void overlappingMappingsAgreeWithAPageByPageModel() {
        Random random = new Random(1);
        Recordings recording = new Recordings().comm(1, 1, "p");
        String[] pages = new String[80];
        List<String> expected = new ArrayList<>();
        for (int step = 0; step < 2000; step++) {
            int first = 1 + random.nextInt(60);
            int count = 1 + random.nextInt(random.nextBoolean() ? 3 : 19);
            recording.mmap(USER, 1, first * 4096L, count * 4096L, 0x10000, "/f" + step);
            for (int page = 0; page < count; page++) {
                pages[first + page] = "/f" + step + "+0x" + Integer.toHexString(0x10000 + page * 4096);
            }
            int probed = random.nextInt(pages.length);
            recording.sample(USER, 1, probed * 4096L);
            expected.add("p 1 (" + Objects.toString(pages[probed], "[unknown]") + ")");
        }
        assertThat(places(recording)).isEqualTo(expected);
    }

    @Test
    void kernelModulesAndBpfProgramsAreNamed() throws IOException {
        long module = 0xffffffffc0000000L;
        Path kallsyms = Files.writeString(folder.resolve("kallsyms"), """
                ffffffff91000000 T _text
                ffffffff91000100 T schedule
                ffffffff91000200 t after
                ffffffffc0000000 t ext4_read\t[ext4]
                ffffffffc0100000 t moved_since\t[moved]
                """);
        Recordings recording = started()
                .mmap(KERNEL, -1, TEXT, 0x10000, TEXT, "[kernel.kallsyms]_text")
                .mmap(KERNEL, -1, module, 0x1000, 0, "/lib/modules/ext4.ko.xz")
                .mmap(KERNEL, -1, module + 0x2000, 0x1000, 0, "/lib/modules/moved.ko")
                .sideBand(17, 0, 1, 1, module + 0x8000, 0x40, (short) 1, (short) 0, "bpf_prog_1")
                .sample(KERNEL, 1, TEXT + 0x110)
                .sample(KERNEL, 1, module + 4)
                .sample(KERNEL, 1, module + 0x2004)
                .sample(KERNEL, 1, module + 0x8004)
                .sideBand(17, 0, 1, 1, module + 0x8000, 0x40, (short) 1, (short) 1, "bpf_prog_1")
                .sample(KERNEL, 1, module + 0x8004);
        assertThat(names(recording, "--kallsyms", kallsyms))
                .containsExactly(
                        "schedule+0x10 ([kernel.kallsyms])",
                        "ext4_read+0x4 (/lib/modules/ext4.ko.xz)",
                        "[unknown] (/lib/modules/moved.ko)",
                        "bpf_prog_1+0x4 (bpf_prog_1)",
                        "[unknown] ([unknown])");
    }

    @Test
    void aGuestsAddressesNeverGetTheHostsNames() throws IOException {
        Path host = Files.writeString(folder.resolve("host"), "ffffffff81000000 T host_function\n");
        Path guest = Files.writeString(folder.resolve("guest"), "ffffffff81000000 T guest_function\r\n");
        Recordings recording =
                started().sample(KERNEL, 1, TEXT).sample(GUEST_KERNEL, 1, TEXT).sample(GUEST_USER, 1, 0x1010);
        assertThat(names(recording, "--kallsyms", host))
                .containsExactly(
                        "host_function+0x0 ([kernel.kallsyms])",
                        "[unknown] ([guest.kernel.kallsyms])",
                        "[unknown] ([unknown])");
        assertThat(names(recording, "--guestkallsyms", guest)).contains("guest_function+0x0 ([guest.kernel.kallsyms])");
    }

    @Test
    void lossesThatAreReportedTwiceCountOnce() {
        Path file = write(started()
                .sample(USER, 1, 0x1000)
                .sideBand(2, 0, 1, 1, 0L, 5L)
                .sideBand(2, 0, 1, 1, 0L, 2L)
                .sideBand(13, 0, 1, 1, 7L));
        assertThat(Pugmark.run("info", "--json", "-i", file).out()).contains("\"lost\":7,");
        assertThat(Pugmark.run("report", "-i", file).err()).contains("7 samples (87.50%) did not reach the recording");
    }

    @Test
    void samplesWhoseUserFramesNeverComeAreKeptAndMarked() {
        int count = 120_000;
        Recordings recording = started().withFlag(38);
        for (int i = 0; i < count; i++) {
            recording.sample(KERNEL, 1, 1, TEXT, new long[] {KERNEL_MARKER, TEXT, DEFERRED_MARKER, 5});
        }
        recording
                .sideBand(22, 0, 1, 1, 5L, 1L, 0x1010L)
                .sample(KERNEL, 1, 1, TEXT, new long[] {KERNEL_MARKER, TEXT, DEFERRED_MARKER, 6})
                .sideBand(22, 0, 1, 1, 7L, 1L, 0x1010L);
        List<String> stacks = Pugmark.run("export", "--format", "folded", "-i", write(recording))
                .lines();
        assertThat(stacks).hasSize(2).contains("shell;[shell];[unknown] 19999");
        assertThat(stacks.getFirst()).startsWith("shell;[incomplete: ").endsWith(" " + (count + 1 - 19_999));
    }

    private static Recordings started() {
        return new Recordings().comm(1, 1, "shell").mmap(USER, 1, 0x1000, 0x1000, 0, "/shell");
    }

    private Path write(Recordings recording) {
        return recording.writeTo(folder.resolve("perf.data"));
    }

    private List<String> places(Recordings recording) {
        return Pugmark.run("script", "-G", "-i", write(recording), "-F", "comm,tid,ip,dsoff").lines().stream()
                .map(line -> line.strip().replaceAll(" +", " ").replaceAll(" \\w+ \\(", " ("))
                .toList();
    }

    private List<String> names(Recordings recording, String flag, Path file) {
        return Pugmark.run("script", "-G", "-i", write(recording), "-F", "ip,sym,symoff,dso", flag, file)
                .lines()
                .stream()
                .map(line -> line.strip().split(" ", 2)[1])
                .toList();
    }
}
