package dev.pugmark.e2e.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.TracedCalls;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import dev.pugmark.trace.calls.Call;
import dev.pugmark.trace.calls.FinishedCalls;
import dev.pugmark.trace.flow.Gap;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The calls that are made of a trace of {@code stacks.c}, held against what its names and QEMU's log say. */
public final class PlantedStacks implements FinishedCalls.Sink {
    /** These make no calls. */
    private static final Pattern NO_FUNCTION = Pattern.compile(
            "__x86_(indirect|return).*|.*_return_thunk|__SCT__.*|.*\\.cold.*|srso_.*_ret|.*_untrain_ret|clear_bhb_loop|__pfx_.*|trace_(begin|end)");

    /** By thread, in the order in which each first ran. */
    public final Map<Integer, Long> instructions = new LinkedHashMap<>();

    public final Map<String, Integer> notes = new TreeMap<>();

    /** The instructions in calls whose callers are unknown. */
    public long withoutCallers;

    private final Map<Integer, List<String>> stacks = new HashMap<>();
    private final Map<Long, Integer> entries = new HashMap<>();
    private final Set<String> marks = new TreeSet<>();
    private final Set<String> wrong = new TreeSet<>();

    /** Compiles the program into a file; with g++, {@code exceptions.cc}. */
    public static Path build(String compiler, Path file, String... flags) {
        List<Object> command = new ArrayList<>(List.of(
                Prerequisites.tool(compiler),
                "-O1",
                "-w",
                "-static",
                "-fno-optimize-sibling-calls",
                source(compiler.equals("g++") ? "exceptions.cc" : "stacks.c"),
                "-o",
                file));
        command.addAll(List.of(flags));
        Run.in(file.getParent(), command.toArray()).succeeded();
        return file;
    }

    private static Path source(String name) {
        return Prerequisites.root().resolve("pugmark-e2e/src/test/resources/flow/" + name);
    }

    public PlantedStacks(Input input, AnalysisOptions options) {
        try (OpenRecording recording = new OpenRecording(input, options)) {
            new TracedCalls(recording).read(this);
        }
    }

    @Override
    public void began(Call call) {
        Symbol symbol = call.function.symbol();
        String name = symbol == null ? "" : symbol.rawName();
        List<String> stack = stacks.computeIfAbsent(call.thread, _ -> new ArrayList<>());
        stack.subList(call.depth, stack.size()).clear();
        if (name.startsWith("at_") && call.function.address() > 0) {
            String callers = stack.stream()
                    .filter(caller -> caller.startsWith("p_"))
                    .map(caller -> caller.substring(1))
                    .collect(Collectors.joining("", "at", ""));
            (callers.equals(name) ? marks : wrong).add(callers.equals(name) ? name : name + " under " + stack);
        }
        stack.add(name);
        if (symbol != null && call.entry.isSeen()) {
            entries.merge(symbol.start(), 1, Integer::sum);
        }
    }

    @Override
    public void finished(Call call) {
        notes.merge(call.note(), 1, Integer::sum);
        withoutCallers += call.note().contains("callers unknown") ? call.instructions : 0;
        instructions.merge(call.task.tid(), call.depth == 0 ? call.instructions : 0, Long::sum);
    }

    @Override
    public void gap(Task task, int thread, int cpu, long time, long position, Gap gap) {
        throw new AssertionError("a gap at " + Long.toHexString(gap.address()) + ": " + gap.detail());
    }

    /** Every mark that ran has its planted callers, and no callers were lost anywhere. */
    public PlantedStacks assertStacks(int markCount) {
        assertMarks(markCount);
        assertThat(notes.keySet()).noneMatch(note -> note.contains("unknown"));
        return this;
    }

    public void assertMarks(int markCount) {
        assertThat(wrong).isEmpty();
        assertThat(marks).hasSize(markCount);
    }

    /** The functions whose calls are not as many as the times that their first instruction ran, out of all that ran. */
    public List<String> miscounted(long[] ran, Map<Long, String> functions) {
        Map<Long, Integer> truth = new HashMap<>();
        for (long address : ran) {
            if (functions.containsKey(address)
                    && !NO_FUNCTION.matcher(functions.get(address)).matches()) {
                truth.merge(address, 1, Integer::sum);
            }
        }
        assertThat(truth).hasSizeGreaterThan(30);
        List<String> different = new ArrayList<>();
        truth.forEach((address, count) -> {
            if (!count.equals(entries.get(address))) {
                different.add(functions.get(address) + ": " + entries.get(address) + " of " + count);
            }
        });
        return different;
    }

    /** The functions of ELF files by their addresses, as nm has them: those with a size, so no labels. */
    public static Map<Long, String> functionsOf(Path... files) {
        Map<Long, String> functions = new HashMap<>();
        for (Path file : files) {
            for (String line : Run.in(file.getParent(), Prerequisites.tool("nm"), "-pS", file)
                    .succeeded()
                    .lines()) {
                if (line.length() > 36 && line.charAt(33) == ' ' && "tTwWi".indexOf(line.charAt(34)) >= 0) {
                    functions.put(Long.parseUnsignedLong(line, 0, 16, 16), line.substring(36));
                }
            }
        }
        return functions;
    }
}
