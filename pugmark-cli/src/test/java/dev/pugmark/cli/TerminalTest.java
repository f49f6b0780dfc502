package dev.pugmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The screens, in a real terminal. */
class TerminalTest {
    @TempDir
    Path folder;

    @Test
    void reportExpandsSearchesAnnotatesAndResizes() throws IOException {
        Programs.build(folder, "work");
        Path recording = Programs.recordWithPerf(folder, "perf.data", "--call-graph", "dwarf,2048", "./work");
        List<String> printed =
                Pugmark.run("report", "-i", recording, "-q", "-g", "none").lines();
        try (Tmux tmux = new Tmux(folder)) {
            tmux.start("pugmark report");
            List<String> screen = tmux.await("Children", "q quit");
            assertThat(words(screen.subList(2, 9), 1)).isEqualTo(words(printed.subList(0, 7), 0));

            tmux.type("/] second\r");
            tmux.await(lines ->
                    lines.getFirst().contains("matching") && lines.get(3).isEmpty());
            tmux.press("Enter");
            assertThat(tmux.await("%  first").get(2)).startsWith("- ");
            tmux.press("c");
            assertThat(String.join("\n", tmux.await("(callers)", "%  main"))).doesNotContain("first");

            tmux.type("/] spin\ra");
            tmux.await("leaf in work", "work.c:4 (inlined spin)  static inline void spin", ">   ");
            tmux.press("s");
            tmux.await(lines -> lines.stream().noneMatch(line -> line.contains("work.c")));
            tmux.press("q", "Escape");
            tmux.await(lines -> lines.getFirst().endsWith("(callers): perf.data")
                    && !lines.getFirst().contains("matching"));

            for (int[] size : new int[][] {{40, 8}, {2, 2}, {150, 40}}) {
                tmux.resize(size[0], size[1]);
                tmux.await(lines -> lines.size() == size[1]
                        && (size[1] == 2
                                || (lines.get(1).contains("Children")
                                        && lines.getLast().contains("Enter expand"))));
            }
            tmux.press("C-z");
            tmux.await("Stopped");
            assertThat(tmux.ask("#{alternate_on}")).isEqualTo("0");
            tmux.start("fg");
            tmux.await("Children");
            tmux.press("q");
            assertThat(tmux.awaitEnd(0))
                    .anyMatch(line -> line.contains("$ pugmark report") || line.startsWith("pugmark report"));
        }
    }

    @Test
    void zoomsAndHostileNamesAndSignals() throws IOException {
        String hostile = "\033]2;owned\007\033[2J\n界";
        Recordings recording = new Recordings()
                .comm(7, 7, "pool")
                .comm(7, 8, "pool")
                .mmap(Recordings.USER, 7, 0x1000, 0x1000, 0, "/none/one.so")
                .mmap(Recordings.USER, 7, 0x2000, 0x1000, 0, "/none/" + hostile);
        for (long ip : new long[] {0x1010, 0x1010, 0x1010, 0x2020}) {
            recording.sample(Recordings.USER, 7, ip == 0x1010 ? 7 : 8, ip, new long[] {ip});
        }
        recording.writeTo(folder.resolve("perf.data"));
        try (Tmux tmux = new Tmux(folder)) {
            tmux.start("pugmark report");
            tmux.await("4 samples", "75.00%", "one.so", "\\x1b]2;owned\\x07\\x1b[2J\\x0a界");
            tmux.press("Down", "t");
            tmux.await("Zoom into a thread", "25.00%        8  pool");
            tmux.press("Enter");
            assertThat(tmux.await("1 sample of", "thread 8 pool", "25.00%")).noneMatch(line -> line.contains("one.so"));
            tmux.press("Escape");
            tmux.await("4 samples");
            tmux.press("Home", "d");
            assertThat(tmux.await("3 samples", "in one.so")).noneMatch(line -> line.contains("owned"));
            tmux.press("a");
            tmux.await("No function is known");
            tmux.press("!");
            tmux.await("Remarks", "the file was not found", "\\x1b]2;owned");
            tmux.press("C-c");
            tmux.awaitEnd(130);
            assertThat(tmux.ask("#{pane_title}")).doesNotContain("owned");

            tmux.start("pugmark report");
            tmux.await("q quit");
            tmux.process().destroy();
            tmux.awaitEnd(143);

            tmux.start("clear; pugmark report 2>/dev/null | head -4;  pugmark report --stdio -g none 2>/dev/null");
            assertThat(tmux.awaitEnd(0))
                    .filteredOn(line -> line.startsWith("# Total Lost"))
                    .hasSize(2);
        }
    }

    @Test
    void topIsLiveAndEndsItsCommand() throws IOException {
        buildWhereRecordingWorks();
        try (Tmux tmux = new Tmux(folder)) {
            tmux.start("pugmark top -e cpu-clock:u -g -d 0.3 -- sh -c 'while ./work; do echo noise; done'");
            String first = tmux.await("spin (inlined)", "the last 10 s of sh").getFirst();
            assertThat(tmux.await(lines -> !lines.getFirst().equals(first))).noneMatch(line -> line.contains("noise"));
            tmux.resize(100, 20);
            tmux.await(lines -> lines.size() == 20 && lines.getLast().contains("a annotate"));
            tmux.type("/spin\ra");
            tmux.await("leaf in work", "work.c:");
            tmux.press("p");
            tmux.await("PAUSED");
            List<ProcessHandle> children = tmux.process().children().toList();
            tmux.press("C-c");
            tmux.awaitEnd(130);
            assertThat(children).isNotEmpty().noneMatch(ProcessHandle::isAlive);

            tmux.start("pugmark top -e cpu-clock:u -- ./absent");
            assertThat(tmux.awaitEnd(127)).anyMatch(line -> line.startsWith("pugmark: ") && line.contains("absent"));
        }
        assertThat(folder.resolve("perf.data")).doesNotExist();
    }

    @Test
    void pipedTopPrintsTablesOfOnlyTheNewestSamples() throws IOException {
        buildWhereRecordingWorks();
        Files.copy(folder.resolve("work"), folder.resolve("later"), StandardCopyOption.COPY_ATTRIBUTES);
        Run run = Run.in(
                folder,
                Pugmark.command(
                                "top",
                                "-e",
                                "cpu-clock:u",
                                "-d",
                                "0.2",
                                "--window",
                                "0.5",
                                "-s",
                                "comm",
                                "--",
                                "sh",
                                "-c",
                                "for name in work later; do timeout 2 sh -c \"while ./$name; do :; done\"; done; exit 3")
                        .toArray());
        assertThat(run.status()).as(run.err()).isEqualTo(3);
        List<String> tables = List.of(run.out().strip().split("\n\n"));
        assertThat(tables).anyMatch(table -> table.contains("%  work"));
        assertThat(tables.getLast()).contains("(ended)", "%  later").doesNotContain("work");
        assertThat(run.out()).doesNotContain("\033");
    }

    @Test
    void badFlagsAreRefused() {
        assertThat(Pugmark.run("report", "--tui").err()).contains("--tui needs a terminal");
        assertThat(Pugmark.run("top", "-d", "0", "true").err()).contains("-d takes from 0.1");
    }

    private void buildWhereRecordingWorks() throws IOException {
        Programs.build(folder, "work");
        Programs.recordWithPerf(folder, "probe.data", "true");
    }

    private static List<String> words(List<String> lines, int from) {
        return lines.stream()
                .map(line -> line.substring(from).strip().replaceAll(" +", " "))
                .toList();
    }
}
