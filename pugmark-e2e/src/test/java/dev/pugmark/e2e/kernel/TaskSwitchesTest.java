package dev.pugmark.e2e.kernel;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.e2e.flow.PlantedStacks;
import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.PtRecordings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The calls of {@code stacks.c} and its children, in a boot of the corpus's kernel, which itself records the true switches. */
@org.junit.jupiter.api.Timeout(300)
class TaskSwitchesTest {
    private static final int MARKS = 25;
    /** The kernel writes the record of a switch about so many instructions before it. */
    private static final int RECORD_LEAD = 100;

    /** Of well over a thousand functions. The truth takes a loop back to a first instruction for an entry. */
    private static final int MOST_MISCOUNTED = 3;

    enum Records {
        NONE,
        WHOLE_CPU,
        /** Only of the program's tasks. */
        PROGRAM
    }

    /** A task runs from an instruction on. */
    private record Turn(int from, int tid) {}

    @TempDir
    static Path folder;

    private static Path vmlinux;
    private static Boot.Result boot;
    private static long text;
    private static long[] linked;
    private static Map<Long, String> functions;
    private static final List<Turn> TURNS = new ArrayList<>();
    /** Of the tasks that ran the program. */
    private static final Map<Integer, Long> INSTRUCTIONS = new TreeMap<>();

    /** The properties boot.image, boot.vmlinux, boot.cpu and boot.options try other kernels. */
    @BeforeAll
    static void boot() throws IOException {
        String given = System.getProperty("boot.vmlinux");
        vmlinux = given == null ? Kernels.unpack("vmlinux", folder) : Path.of(given);
        Path program = PlantedStacks.build("gcc", folder.resolve("init"), "-DGUEST");
        boot = Boot.runInit(
                folder,
                Path.of(System.getProperty("boot.image", vmlinux.toString())),
                vmlinux,
                System.getProperty("boot.cpu", "Cascadelake-Server"),
                System.getProperty("boot.options", "preempt=full"));
        functions = PlantedStacks.functionsOf(vmlinux, program);
        text = boot.memory().ceilingKey(0xffffffff80000000L);
        linked = LongStream.of(boot.run().addresses())
                .map(address -> address < 0 ? address - boot.slide() : address)
                .toArray();
        findTurns();
    }

    /** A turn begins with the first instruction after the switch that is in the scheduler, or in the start of a task. */
    private static void findTurns() {
        NavigableMap<Long, String> sorted = new TreeMap<>(functions);
        Iterator<String> next =
                boot.console().lines().filter(line -> line.startsWith("next ")).iterator();
        TURNS.add(new Turn(0, 1));
        Map<Integer, Long> all = new HashMap<>();
        boolean isSwitching = false;
        for (int i = 0; i < linked.length - 1; i++) {
            isSwitching |= "__switch_to_asm".equals(functions.get(linked[i]));
            if (isSwitching && sorted.floorEntry(linked[i]).getValue().matches("__schedule|ret_from_fork.*")) {
                TURNS.add(new Turn(i, Integer.parseInt(next.next().substring(5))));
                isSwitching = false;
            }
            all.merge(TURNS.getLast().tid, 1L, Long::sum);
            if (linked[i] >= 0) {
                INSTRUCTIONS.put(TURNS.getLast().tid, 0L);
            }
        }
        INSTRUCTIONS.replaceAll((tid, _) -> all.get(tid));
        assertThat(next).isExhausted();
        assertThat(INSTRUCTIONS).hasSize(7);
    }

    /** A period of a million leaves only the times at each PSB, with several switches between them. */
    @ParameterizedTest
    @CsvSource({"NONE, 1000000", "WHOLE_CPU, 1000000", "WHOLE_CPU, 40", "PROGRAM, 40"})
    void eachTaskHasItsOwnCallsAndInstructions(Records records, int timePeriod) throws IOException {
        PlantedStacks calls = read(records, true, new LoggedRun.Style(false, timePeriod, true, _ -> true));

        assertThat(calls.miscounted(linked, functions)).hasSizeLessThanOrEqualTo(MOST_MISCOUNTED);
        assertThat(calls.notes.keySet()).anyMatch(note -> note.contains("inherited at a fork"));
        if (records == Records.WHOLE_CPU) {
            assertThat(calls.assertStacks(MARKS).instructions).containsAllEntriesOf(INSTRUCTIONS);
            return;
        }
        // No two boots are alike, and where a task is inferred, a short turn can fit another.
        calls.assertMarks(MARKS);
        long mostWrong = 3L * linked.length / 100;
        assertThat(calls.withoutCallers).isLessThanOrEqualTo(mostWrong);
        INSTRUCTIONS.forEach((tid, count) -> assertThat(
                        records == Records.NONE ? calls.instructions.values() : List.of(calls.instructions.get(tid)))
                .anyMatch(found -> Math.abs(found - count) <= mostWrong));
    }

    @Test
    void withoutTheKernelAChildStillHasItsParentsStack() throws IOException {
        read(Records.PROGRAM, false, new LoggedRun.Style(false, 1000, false, i -> linked[i] >= 0))
                .assertStacks(MARKS);
    }

    @Test
    void aTraceOfTheKernelAloneBeginsAnewAtEachEntry() throws IOException {
        PlantedStacks calls = read(Records.WHOLE_CPU, true, new LoggedRun.Style(false, 1000, true, i -> linked[i] < 0));

        calls.assertStacks(0);
        assertThat(calls.instructions.values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isEqualTo(LongStream.of(linked).filter(address -> address < 0).count());
        assertThat(calls.notes.get("interrupt, return not traced")).isLessThan(20);
        assertThat(calls.miscounted(
                        LongStream.of(linked).filter(address -> address < 0).toArray(), functions))
                .hasSizeLessThanOrEqualTo(MOST_MISCOUNTED);
    }

    /** The kernel stops a task's trace where it records the switch, deep in calls that the next turn does not return through. */
    @Test
    void aTraceThatFollowsTasksKeepsTheirStacksWhileItIsOff() throws IOException {
        BitSet traced = new BitSet();
        for (int turn = 0; turn < TURNS.size(); turn++) {
            int from = TURNS.get(turn).from;
            int to = endOf(turn);
            while (turn > 0 && !"perf_output_begin".equals(functions.get(linked[from - 1]))) {
                from++;
            }
            while (turn < TURNS.size() - 1 && !"perf_output_end".equals(functions.get(linked[to - 1]))) {
                to--;
            }
            traced.set(from, to, INSTRUCTIONS.containsKey(TURNS.get(turn).tid));
        }

        read(Records.PROGRAM, true, new LoggedRun.Style(false, 1000, true, traced::get))
                .assertStacks(MARKS);
    }

    private static PlantedStacks read(Records records, boolean hasKernel, LoggedRun.Style style) throws IOException {
        PtRecordings recording = new PtRecordings(true, false, hasKernel);
        recording
                .at(1, 0)
                .kernelMapping("[kernel.kallsyms]_text", text, boot.memory().get(text).length);
        for (int tid : records == Records.NONE ? Set.of(1) : INSTRUCTIONS.keySet()) {
            recording.exec(tid, folder.resolve("init"), 0x400000);
        }
        long start = requireNonNull(Boot.symbols(folder.resolve("init")).get("_start"));
        recording.traceStart(1);
        for (int i = 1; i < TURNS.size(); i++) {
            int last = TURNS.get(i - 1).tid;
            Turn turn = TURNS.get(i);
            recording.at(LoggedRun.START + turn.from - RECORD_LEAD, 0);
            if (records == Records.WHOLE_CPU) {
                recording.switchBetween(last, turn.tid);
            } else if (records == Records.PROGRAM && INSTRUCTIONS.containsKey(last)) {
                recording.switchFrom(last);
            }
            if (records == Records.PROGRAM && INSTRUCTIONS.containsKey(turn.tid)) {
                recording.at(LoggedRun.START + turn.from + 20, 0).switchTo(turn.tid);
            }
            for (int at = turn.from; records != Records.NONE && at < endOf(i); at++) {
                if (linked[at] == start) {
                    recording.at(LoggedRun.START + at - 2000, 0).exec(turn.tid, folder.resolve("init"), 0x400000);
                }
            }
        }
        recording.buffer(-1, 0, boot.run().encode(boot.memory(), style));
        Path file = Files.write(Files.createTempFile(folder, records + "-", ".data"), recording.toBytes());
        SymbolOptions.Builder symbols = new SymbolOptions.Builder();
        symbols.symfs = Path.of("/");
        symbols.vmlinux = vmlinux;
        symbols.kcore = folder.resolve("kcore");
        return new PlantedStacks(Input.of(file), AnalysisOptions.defaults().with(symbols.build()));
    }

    private static int endOf(int turn) {
        return turn + 1 < TURNS.size() ? TURNS.get(turn + 1).from : linked.length;
    }
}
