package dev.pugmark.cli;

import static dev.pugmark.testkit.Recordings.USER;
import static dev.pugmark.testkit.TracepointRecordings.ASLEEP;
import static dev.pugmark.testkit.TracepointRecordings.IN_IO;
import static dev.pugmark.testkit.TracepointRecordings.PREEMPTED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import dev.pugmark.testkit.TracepointRecordings;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SchedTest {
    private static final long START = 1_000_000_000;
    private static final long MILLI = 1_000_000;

    private static final int CONTEXT_SWITCH_FLAG = 26;

    @TempDir
    Path folder;

    /** 7 sleeps for 30 ms, and waits 5 more for the CPU. 8 is then preempted for 4. */
    private Path planted() {
        TracepointRecordings traced = new TracepointRecordings();
        traced.file.comm(7, 7, "reader").comm(8, 8, "writer\033");
        return traced.switched(at(1), 0, 7, IN_IO, 8, 0x70)
                .woke(at(31), 0, 8, 7)
                .switched(at(36), 0, 8, PREEMPTED, 7, 0x80)
                .switched(at(40), 0, 7, ASLEEP, 8, 0x71)
                .switched(at(50), 0, 8, ASLEEP, 0, 0x81)
                .writeTo(folder.resolve("planted.data"));
    }

    @Test
    void latencyHasThePlantedDelays() {
        assertThat(squeezed(Pugmark.run("sched", "latency", "-i", planted())))
                .containsSubsequence(
                        "reader:7 | 4.000 ms | 1 | avg: 5.000 ms | max: 5.000 ms | max start: 1.031000 s | max end: 1.036000 s",
                        "writer\\x1b:8 | 45.000 ms | 2 | avg: 2.000 ms | max: 4.000 ms | max start: 1.036000 s | max end: 1.040000 s",
                        "TOTAL: | 49.000 ms | 3 |");
    }

    @Test
    void timehistHasThePlantedTurns() {
        assertThat(squeezed(Pugmark.run("sched", "timehist", "-i", planted(), "-Sw", "--state", "-t", "7")))
                .containsSubsequence(
                        "1.031000 [0000] writer\\x1b[8] awakened: reader[7]",
                        "1.040000 [0000] reader[7] 35.000 5.000 4.000 S [unknown]",
                        "reader[7] -1 2 4.000 0.000 35.000 0.000 5.000")
                .noneMatch(line -> line.startsWith("1.036000"));
        assertThat(squeezed(
                        Pugmark.run("sched", "timehist", "-i", planted(), "--time", "1.037,1.039", "--no-call-graph")))
                .filteredOn(line -> line.startsWith("1."))
                .containsExactly("1.039000 [0000] reader[7] 35.000 5.000 2.000");
    }

    @Test
    void aLostSwitchGivesNoLongTurn() {
        Path file = new TracepointRecordings()
                .switched(at(1), 0, 7, ASLEEP, 8, 0)
                .switched(at(900), 0, 9, ASLEEP, 7, 0)
                .writeTo(folder.resolve("lost.data"));
        Run run = Pugmark.run("sched", "timehist", "-i", file, "--no-call-graph");
        assertThat(squeezed(run)).contains("1.900000 [0000] t9[9] 0.000 0.000 0.000");
        assertThat(run.err()).contains("lacks the switch before 1 of its 2");
    }

    /** 11 waits for 12, and that for 13, which sleeps. 14 runs throughout, and 15 sleeps for longer. */
    @ParameterizedTest
    @ValueSource(strings = {"perf-exec", "pugmark-spawn"})
    void theCriticalPathOfAWholeMachineIsThatOfTheCommand(String launcher) {
        TracepointRecordings traced = new TracepointRecordings();
        traced.file.at(at(0)).comm(14, 14, "hot").comm(4, 5, launcher).comm(13, 13, "cause");
        traced.file
                .at(at(1))
                .sideBand(RecordType.FORK, 0, 4, 5, 11, 4, 11, 5, at(1))
                .exec(11, "client");
        traced.switched(at(2), 1, 15, ASLEEP, 14, 0x15)
                .switched(at(2), 0, 11, ASLEEP, 12, 0x11)
                .switched(at(3), 0, 12, ASLEEP, 13, 0x12)
                .switched(at(4), 0, 13, ASLEEP, 0, 0x13)
                .switched(at(94), 0, 0, 0, 13, 0)
                .woke(at(95), 0, 13, 12)
                .switched(at(96), 0, 13, ASLEEP, 12, 0x14)
                .woke(at(97), 0, 12, 11)
                .switched(at(98), 0, 12, ASLEEP, 11, 0x12);
        traced.file.at(at(100)).exit(11);
        traced.switched(at(200), 1, 14, ASLEEP, 15, 0x14);
        Path file = traced.writeTo(folder.resolve("chain.data"));
        assertThat(squeezed(Pugmark.run(
                        "report",
                        "-i",
                        file,
                        "--critical-path",
                        "--no-children",
                        "-g",
                        "none",
                        "-s",
                        "comm,state",
                        "--show-total-period")))
                .anyMatch(line -> line.endsWith("% 90000000 cause blocked"))
                .noneMatch(line -> line.contains(" hot "));
    }

    /** The client waits on a socket. A soft interrupt (flag 16) or a hard one in it (24) wakes it while the server runs. */
    @ParameterizedTest
    @CsvSource({
        "16, process_backlog __dev_queue_xmit, true, false",
        "16, process_backlog irq_exit_rcu, false, false",
        "16, __dev_queue_xmit process_backlog, false, false",
        "24, process_backlog __dev_queue_xmit, false, false",
        "16, '', false, true"
    })
    void theCriticalPathCrossesLoopback(int flags, String functions, boolean crosses, boolean isUnclear) {
        TracepointRecordings traced = new TracepointRecordings();
        LongArrayList stack = LongArrayList.of(Recordings.KERNEL_MARKER, -0x9000);
        for (String function : functions.isEmpty() ? new String[0] : functions.split(" ", -1)) {
            long start = -0x100000L * stack.size();
            byte[] name = Arrays.copyOf(function.getBytes(UTF_8), 24);
            traced.file.at(at(0)).sideBand(RecordType.KSYMBOL, 0, 0, 0, start, 0x100, 1, name);
            stack.add(start + 8);
        }
        traced.file.at(at(0)).exec(11, "client").comm(12, 12, "server");
        traced.switched(at(1), 0, 11, ASLEEP, 12, 0x11)
                .woke(at(90), 0, 12, 11, flags, stack.toLongArray())
                .switched(at(91), 0, 12, ASLEEP, 11, 0x12);
        traced.file.at(at(92)).exit(11);
        Path file = traced.writeTo(folder.resolve("loopback.data"));
        Run run = Pugmark.run("report", "-i", file, "--critical-path", "-g", "none", "-s", "comm");
        assertThat(run.succeeded().out().contains(" server")).as(run.out()).isEqualTo(crosses);
        assertThat(run.err().contains("soft interrupt")).as(run.err()).isEqualTo(isUnclear);
    }

    @Test
    void oneMissedSwitchIsNoLackOfAllReturnsToACpu() {
        Path file = new TracepointRecordings()
                .switched(at(1), 1, 9, ASLEEP, 0, 0x90)
                .switched(at(2), 1, 9, ASLEEP, 0, 0x90)
                .switched(at(2), 0, 7, ASLEEP, 8, 0x70)
                .switched(at(900), 0, 8, ASLEEP, 7, 0x80)
                .writeTo(folder.resolve("whole.data"));
        assertThat(Pugmark.run("report", "-i", file, "--off-cpu").succeeded().err())
                .doesNotContain("came back");
    }

    /** The job sleeps and ends. Its thread 13 has been busy all along, goes last, and so wakes the shell. */
    @ParameterizedTest
    @CsvSource({"1, false", "400, true"})
    void theCriticalPathPassesOverAThreadThatItsProcessTookDown(long millisAfterMainThread, boolean isHeldUpByIt) {
        TracepointRecordings traced = new TracepointRecordings();
        traced.file
                .at(at(0))
                .exec(11, "shell")
                .sideBand(RecordType.FORK, 0, 11, 11, 12, 11, 12, 11, at(0))
                .exec(12, "job");
        traced.switched(at(1), 0, 11, ASLEEP, 12, 0x11);
        traced.file.at(at(2)).sideBand(RecordType.FORK, 0, 12, 12, 12, 12, 13, 12, at(2));
        traced.file.comm(12, 13, "busy");
        traced.switched(at(3), 1, 0, 0, 13, 0)
                .switched(at(4), 0, 12, ASLEEP, 0, 0x12)
                .switched(at(94), 0, 0, 0, 12, 0);
        long end = 95 + millisAfterMainThread;
        traced.file.at(at(95)).exit(12).at(at(end)).sideBand(RecordType.EXIT, 0, 12, 13, 12, 11, 13, 11, at(end));
        traced.woke(at(end + 1), 1, 13, 11).switched(at(end + 2), 0, 0, 0, 11, 0);
        traced.file.at(at(end + 3)).exit(11);
        Path file = traced.writeTo(folder.resolve("job.data"));
        List<String> rows = squeezed(Pugmark.run(
                "report", "-i", file, "--critical-path", "--no-children", "-g", "none", "-s", "comm,state"));
        assertThat(rows.stream().anyMatch(row -> row.endsWith("% job blocked")))
                .as(rows.toString())
                .isEqualTo(!isHeldUpByIt);
    }

    /** The kernel stops recording a thread before its exit wakes the parent. */
    @ParameterizedTest
    @CsvSource({"'', 1, true", "'', 500, false", "child, 500, true", "timer, 1, false"})
    void theCriticalPathEntersAChildThatWasWaitedFor(String waitsOn, long millisAfterExit, boolean enters) {
        TracepointRecordings traced = new TracepointRecordings();
        Recordings file = traced.file.withFlag(CONTEXT_SWITCH_FLAG);
        file.at(at(0))
                .exec(11, "shell")
                .sideBand(RecordType.FORK, 0, 11, 11, 12, 11, 12, 11, at(0))
                .exec(12, "job");
        traced.woke(at(1), 0, 11, 12);
        file.at(at(2)).sideBand(RecordType.SWITCH, Misc.SWITCH_OUT, 11, 11);
        if (!waitsOn.isEmpty()) {
            byte[] texts = Arrays.copyOf(("wait4\0" + waitsOn).getBytes(UTF_8), 18);
            Object[] look = {RecordType.SAMPLE, (short) USER, (short) 80, 0x11L, 11, 11, at(3), 0L};
            file.record(RecordType.EVENT_UPDATE, 0, WaitNotes.LOOK, 0L, look, 36, at(3), 0L, texts, (short) 0);
        }
        file.at(at(100)).exit(12).at(at(100 + millisAfterExit)).sideBand(RecordType.SWITCH, 0, 11, 11);
        file.at(at(700)).exit(11);
        Path written = traced.writeTo(folder.resolve("shell.data"));
        Run run = Pugmark.run("report", "-i", written, "--critical-path", "-g", "none", "-s", "comm");
        assertThat(run.succeeded().out().contains(" job")).as(run.out()).isEqualTo(enters);
    }

    @ParameterizedTest
    @ValueSource(strings = {"latency", "timehist"})
    void aRecordingWithoutSwitchesIsRefused(String command) {
        Run run = Pugmark.run(
                "sched", command, "-i", new Recordings().sample(USER, 7, 1).writeTo(folder.resolve("cpu.data")));
        assertThat(run.status()).isNotZero();
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).contains("pugmark sched record");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "latency",
                "latency -p -s max",
                "timehist --no-call-graph -w -n --state",
                "timehist --no-call-graph -w -t 12",
                "timehist --no-call-graph -C 1"
            })
    void aRandomSchedulePrintsAsInPerf(String flags) {
        List<Object> words = new ArrayList<>(List.of(("sched " + flags).split(" ", -1)));
        words.addAll(List.of("-i", randomSchedule(new Random(flags.hashCode()))));
        String ours = Pugmark.run(words.toArray()).succeeded().out();
        words.addFirst(Prerequisites.newPerf());
        assertThat(ours)
                .hasSizeGreaterThan(900)
                .isEqualTo(Run.in(folder, words.toArray()).succeeded().out());
    }

    private Path randomSchedule(Random random) {
        TracepointRecordings traced = new TracepointRecordings();
        List<Integer> asleep = new ArrayList<>(List.of(11, 12, 13, 14, 15));
        asleep.forEach(tid -> traced.file.comm(tid, tid, "kind" + tid % 3));
        Deque<Integer> ready = new ArrayDeque<>();
        int[] running = new int[2];
        for (long time = at(1); time < at(400); time += random.nextLong(1000, 3 * MILLI)) {
            int cpu = random.nextInt(2);
            int leaving = running[cpu];
            if (!asleep.isEmpty() && random.nextInt(3) == 0) {
                ready.add(asleep.remove(/* index */ random.nextInt(asleep.size())));
                traced.woke(time, cpu, leaving, ready.getLast());
            } else if (leaving != 0 || !ready.isEmpty()) {
                long state =
                        leaving == 0 ? 0 : List.of(ASLEEP, IN_IO, PREEMPTED).get(random.nextInt(3));
                running[cpu] = ready.isEmpty() ? 0 : ready.remove();
                if (leaving != 0) {
                    traced.charged(time - 1, cpu, leaving, random.nextLong(MILLI));
                    (state == PREEMPTED ? ready : asleep).add(leaving);
                }
                traced.switched(time, cpu, leaving, state, running[cpu], 0x70);
            }
        }
        return traced.writeTo(folder.resolve("random.data"));
    }

    private static long at(long millis) {
        return START + millis * MILLI;
    }

    private static List<String> squeezed(Run run) {
        return run.succeeded().lines().stream()
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }
}
