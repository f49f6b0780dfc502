package dev.pugmark.e2e.compilers;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.symbols.ElfSymbols;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The profiles for compilers, against the true run of a program and against LLVM's own converters. */
class CompilerProfilesTest {
    private static final String[] WITH_LINES = {"-gline-tables-only", "-fdebug-info-for-profiling"};
    private static final long KERNEL = 0xffff_ffff_8100_0000L;

    @TempDir
    static Path folder;

    private static @Nullable EmulatedRun emulated;

    private EmulatedRun run;
    private Path stacks;
    private Path trace;
    private Path samples;

    @BeforeEach
    void emulateOnce() throws IOException {
        stacks = folder.resolve("stacks.data");
        trace = folder.resolve("trace.data");
        samples = folder.resolve("samples.data");
        if (emulated == null) {
            EmulatedRun made = new EmulatedRun(EmulatedRun.compile(folder.resolve("shapes"), (Object[]) WITH_LINES));
            made.writeStacks(stacks);
            made.writeTrace(trace);
            made.writeSamples(samples, 7);
            emulated = made;
        }
        run = emulated;
    }

    @Test
    void aTracesRangesHoldEachInstructionAsOftenAsItRan() {
        Map<Long, Long> counts = new HashMap<>();
        for (String line : export("autofdo", trace).lines()) {
            Matcher range = Pattern.compile("(\\w+)-(\\w+):(\\d+)").matcher(line);
            long last = range.matches() ? Long.parseLong(range.group(2), 16) : -1;
            for (long at = last < 0 ? 0 : Long.parseLong(range.group(1), 16); at <= last; at = run.next(at)) {
                counts.merge(at, Long.parseLong(range.group(3)), Long::sum);
                assertThat(at == last || !run.isConditional(at)).as(line).isTrue();
            }
        }
        assertThat(counts).isEqualTo(tally(LongStream.of(run.flow).boxed()));
    }

    @Test
    void processesAndRecordingsAddUpWhereverTheProgramWasLoaded() {
        Recordings two = run.addStacks(run.recording(SampleType.BRANCH_ANY, 0x7000_0000), EmulatedRun.PID, 0x7000_0000);
        Path other = run.addStacks(run.map(two, 200, 0x9000_0000L), 200, 0x9000_0000L)
                .writeTo(folder.resolve("two.data"));
        Map<String, Long> truth = tally(IntStream.range(1, run.branches.size())
                .mapToObj(i -> "%x-%x"
                        .formatted(
                                run.branches.get(i - 1).to(),
                                run.branches.get(i).from())));
        truth.replaceAll((_, count) -> 3 * count);
        for (int jobs : new int[] {1, 3}) {
            assertThat(ranges(export("autofdo", stacks, "-i", other, "-i", stacks, "--jobs", jobs)))
                    .isEqualTo(truth);
        }
    }

    @Test
    void rangesThatCannotHaveRunAreDroppedAndCounted() {
        EmulatedRun.Branch first = run.branches.get(0);
        EmulatedRun.Branch second = run.branches.get(1);
        long lastBranch =
                run.branches.stream().mapToLong(EmulatedRun.Branch::from).max().orElseThrow();
        Recordings recording = run.recording(SampleType.BRANCH_ANY, EmulatedRun.BASE);
        for (List<EmulatedRun.Branch> stack : List.of(
                List.of(first, second),
                // Interrupts, with and without the way into the kernel, leave the range whole.
                List.of(first, branch(KERNEL, run.next(first.to())), second),
                List.of(first, branch(run.next(first.to()), KERNEL), branch(KERNEL, run.next(first.to())), second),
                List.of(first, branch(first.to() - 1, first.to())),
                List.of(first, branch(lastBranch, first.to())),
                List.of(first, branch(second.from() + 1, first.to())),
                List.of(first, branch(0x100_0000, first.to())))) {
            EmulatedRun.addStack(recording, EmulatedRun.PID, EmulatedRun.BASE, stack);
        }
        Run exported = export("autofdo", recording.writeTo(folder.resolve("odd.data")));
        assertThat(ranges(exported)).isEqualTo(Map.of("%x-%x".formatted(first.to(), second.from()), 3L));
        assertThat(exported.err())
                .contains(
                        "4 of 7 ranges in shapes (57.14%) cannot have run",
                        "1 end in another binary, 1 end before they begin, 1 run through a branch that is always taken, 1 do not fit",
                        "too few samples");
    }

    @ParameterizedTest
    @ValueSource(longs = {1 << 4, 1 << 10, SampleType.BRANCH_CALL_STACK})
    void stacksOfOnlySomeBranchesGiveNoRanges(long filter) {
        Path filtered = run.addStacks(run.recording(filter, EmulatedRun.BASE), EmulatedRun.PID, EmulatedRun.BASE)
                .writeTo(folder.resolve("filtered.data"));
        assertThat(ranges(export("autofdo", filtered))).isEmpty();
        assertThat(export("bolt", filtered).out()).startsWith("no_lbr ");
    }

    @Test
    void llvmSamplesEqualThoseOfProfgenWhichTakesPugmarkForPerf() throws IOException {
        Path peer = profgen(false);
        assertThat(profgen(true)).hasSameTextualContentAs(peer);
        for (Path recording : List.of(stacks, trace)) {
            export("llvm-sample", recording, "-o", folder.resolve("ours.prof"));
            assertThat(similarity(peer, folder.resolve("ours.prof"))).isGreaterThan(99);
        }
        long calls = run.branches.stream()
                .filter(branch -> branch.to() == startOf("twice"))
                .count();
        assertThat(export("llvm-sample", trace).out())
                .containsPattern("(?m)^twice:\\d+:" + calls + "$")
                .containsPattern("(?m)^ \\d+[.\\d]*: stir:\\d+$")
                .containsPattern("(?m)^  1\\.\\d+: mix:\\d+$")
                .containsPattern("(?m)^ 7[.\\d]*: \\d+( (twice|namesake|other):\\d+){3}$")
                .doesNotContain("never:");
    }

    @Test
    void plainSamplesGiveAProfileLikeTheTrueOneWhichClangUses() throws IOException {
        Path estimated = folder.resolve("estimated.prof");
        Path exact = folder.resolve("exact.prof");
        assertThat(export("llvm-sample", samples, "-o", estimated).err()).contains("estimated from samples");
        export("llvm-sample", trace, "-o", exact);
        assertThat(similarity(exact, estimated)).isGreaterThan(90);
        Path rebuilt = Files.createDirectory(folder.resolve("rebuilt")).resolve("shapes");
        EmulatedRun.compile(
                rebuilt, "-g", "-fdebug-info-for-profiling", "-Werror", "-fprofile-sample-use=" + estimated);
        assertThat(Run.in(folder, "readelf", "-SW", "rebuilt/0.o").succeeded().out())
                .contains(".text.hot");
        Run.in(folder, rebuilt).succeeded();
    }

    @Test
    void boltsCountsEqualThoseOfPerf2boltWhichTakesPugmarkForPerf() throws IOException {
        List<String> peer = aggregate(false, "-p", stacks);
        assertThat(peer).hasSizeGreaterThan(30).isEqualTo(aggregate(true, "-p", stacks));
        export("bolt", stacks, "-o", folder.resolve("ours.pa"));
        assertThat(aggregate(false, "-pa", "-p", "ours.pa")).isEqualTo(peer);

        // A stack repeats the last branch of the one before, and a trace says nothing of predictions.
        export("bolt", trace, "-o", folder.resolve("ours.pa"));
        Map<Long, Long> taken = tally(run.branches.stream().map(branch -> branch.from() << 32 | branch.to()));
        assertThat(Files.readAllLines(folder.resolve("ours.pa")))
                .containsAll(taken.entrySet().stream()
                        .map(edge -> "B %x %x %d 0"
                                .formatted(edge.getKey() >> 32, edge.getKey().intValue(), edge.getValue()))
                        .toList());
        assertThat(edges(aggregate(false, "-pa", "-p", "ours.pa"))).containsAll(edges(peer));
    }

    @Test
    void boltTakesPlainSamplesUnderItsOwnNames() throws IOException {
        List<String> ours = export("bolt", samples).lines();
        assertThat(ours.getFirst()).startsWith("no_lbr cpu-clock");
        assertThat(ours.subList(1, ours.size()))
                .anyMatch(line -> line.startsWith("1 namesake/2 "))
                .containsExactlyInAnyOrderElementsOf(aggregate(false, "-nl", "-p", samples).stream()
                        .filter(line -> line.startsWith("1 "))
                        .map(line -> line.replace("/shapes.c/", "/"))
                        .toList());
    }

    @Test
    void annotateReportAndSqlShowTheTrueRates() throws IOException {
        // The conditional branch that is mispredicted most often.
        long branch = Collections.max(
                        tally(run.branches.stream()
                                        .filter(EmulatedRun.Branch::isMispredicted)
                                        .map(EmulatedRun.Branch::from))
                                .entrySet(),
                        Map.Entry.comparingByValue())
                .getKey();
        List<EmulatedRun.Branch> recorded = IntStream.range(0, run.branches.size())
                .flatMap(i -> i > 0 && i % (EmulatedRun.DEPTH - 1) == 0 && i + 1 < run.branches.size()
                        ? IntStream.of(i, i)
                        : IntStream.of(i))
                .mapToObj(run.branches::get)
                .filter(one -> one.from() == branch)
                .toList();
        long ran = LongStream.of(run.flow).filter(at -> at == branch).count();
        long taken = run.branches.stream().filter(one -> one.from() == branch).count();
        long missed =
                recorded.stream().filter(EmulatedRun.Branch::isMispredicted).count();
        long cycles = recorded.stream().mapToLong(EmulatedRun.Branch::cycles).sum();
        List<String> cells = List.of(
                "" + ran,
                Numbers.percent(taken, ran),
                Numbers.percent(missed, recorded.size()),
                String.format(Locale.ROOT, "%.1f", (double) cycles / recorded.size()));
        assertThat(Pugmark.run("annotate", "-i", stacks, "--percent-limit", 0)
                        .succeeded()
                        .out())
                .containsPattern("Samples +Runs +Taken +Mispred +Cycles")
                .containsPattern(" " + String.join(" +", cells) + " .* " + Long.toHexString(branch) + ":");

        String sums = "select sum(count), sum(is_mispredicted::int), sum(cycles), min(from_symbol), min(from_line)"
                + " from branches where is_taken and from_dso_offset = " + branch;
        List<String> row = List.of(sql(stacks, sums).split(","));
        assertThat(row).startsWith("" + recorded.size(), "" + missed, "" + cycles);
        assertThat(sql(trace, sums)).isEqualTo(taken + ",,," + row.get(3) + "," + row.get(4));
        assertThat(sql(trace, "select sum(count) from branches where from_dso_offset = " + branch))
                .isEqualTo("" + ran);

        String keys = "addr_from,srcline_from,mispredict";
        assertThat(Pugmark.run("report", "-b", "-i", stacks, "-n", "-t", ";", "--sort", keys)
                        .succeeded()
                        .out())
                .containsPattern(";" + missed + ";\\[\\.] " + row.get(3) + "\\+0x"
                        + Long.toHexString(branch - startOf(row.get(3), branch)) + ";shapes.c:" + row.get(4) + ";Y");
    }

    @Test
    void aFunctionWithRangesNeedsNoSampleAndAnUnusedEntryIsNoBranch() {
        int call = run.branches.stream().map(EmulatedRun.Branch::to).toList().indexOf(startOf("twice"));
        Recordings recording = run.map(
                new Recordings().withFields(SampleType.BRANCH_STACK, SampleType.BRANCH_ANY, 0), EmulatedRun.PID, 0);
        EmulatedRun.addStack(
                recording,
                EmulatedRun.PID,
                0,
                List.of(branch(0, 0), run.branches.get(call), run.branches.get(call + 1)));
        Path file = recording.writeTo(folder.resolve("one.data"));

        assertThat(Pugmark.run("annotate", "-i", file, "twice").succeeded().out())
                .contains("0 samples")
                .containsPattern(" 1 +" + Long.toHexString(startOf("twice")) + ":");
        assertThat(Pugmark.run("annotate", "-i", file, "namesake").status()).isOne();
        assertThat(sql(file, "select sum(count) from branches")).isEqualTo("2");
    }

    @Test
    void badInputGetsOneClearMessageAndNoFile() throws IOException {
        Path elsewhere = Files.createDirectory(folder.resolve("elsewhere"));
        Path rebuilt = EmulatedRun.compile(elsewhere.resolve("shapes"), "-O1");
        assertThat(failure("bolt", stacks, "--dso", rebuilt)).contains("is not the binary that was recorded");
        assertThat(failure("bolt", stacks, "--dso", "absent")).contains("nothing was recorded in absent", "shapes");
        assertThat(failure("bolt", stacks, "--dso", "./absent")).contains("./absent is no file");
        assertThat(failure("pprof", stacks, "-i", samples)).contains("is of one recording");
        assertThat(failure("bolt", stacks, "--pid", 1)).contains("the profile would be empty");
        assertThat(failure("bolt", stacks, "--dso", "a,b")).contains("for one binary");

        // Calls alone pass through the program, and the sample is elsewhere.
        Path calls = run.recording(1 << 4, 0)
                .sample(Recordings.USER, EmulatedRun.PID, EmulatedRun.PID, 8, new long[0], 1L, new long[] {0x1000, 8, 0
                })
                .writeTo(folder.resolve("calls.data"));
        assertThat(failure("autofdo", calls)).contains("no sample or range is in it");

        // With no build id, only the instructions can tell.
        Recordings unchecked = new Recordings()
                .withFields(SampleType.BRANCH_STACK, SampleType.BRANCH_ANY, 0)
                .mmap(Recordings.USER, 1, EmulatedRun.BASE + 0x1000, 0x1000, 0x1000, rebuilt.toString());
        Path misfit = run.addStacks(unchecked, 1, EmulatedRun.BASE).writeTo(folder.resolve("misfit.data"));
        assertThat(failure("autofdo", misfit, "--symfs", elsewhere)).contains("do not fit its instructions");
        assertThat(failure("autofdo", misfit, "-i", stacks, "--dso", "shapes")).contains("names 2 different binaries");

        // One path without a build id, and another build there in each recording's archive.
        List<Object> archives = new ArrayList<>();
        for (Path symbols : List.of(folder, elsewhere)) {
            archives.add(symbols.resolve("kept.pug"));
            Path recording = new Recordings()
                    .mmap(Recordings.USER, 1, 0x1000, 0x1000, 0x1000, "/gone/shapes")
                    .sample(Recordings.USER, 1, 0x1000)
                    .writeTo(symbols.resolve("kept.data"));
            Pugmark.run("archive", "-i", recording, "--symfs", symbols, "-o", archives.getLast())
                    .succeeded();
        }
        assertThat(failure("bolt", folder.resolve("kept.pug"), "-i", archives.getLast(), "--dso", "shapes"))
                .contains("names 2 different binaries");

        Path bare = new Recordings()
                .mmap(Recordings.USER, 1, 0x1000, 0x1000, 0x1000, rebuilt.toString())
                .sample(Recordings.USER, 1, 0x1000)
                .writeTo(folder.resolve("bare.data"));
        assertThat(failure("llvm-sample", bare, "--symfs", elsewhere))
                .contains("has no line table", "Build it with -g");
        Files.delete(rebuilt);
        assertThat(failure("bolt", bare, "--symfs", elsewhere)).contains("the file was not found");
    }

    @Test
    void withoutBuildIdsAnotherBuildIsToldByItsCode() throws IOException {
        Path builds = Files.createDirectory(folder.resolve("builds"));
        Path recorded = Files.createDirectory(builds.resolve("recorded")).resolve("shapes");
        Path other = builds.resolve("shapes");
        // The other order of the same objects moves the code.
        for (Path program : List.of(recorded, other)) {
            List<String> parts = program.equals(other) ? List.of("1.o", "0.o") : List.of("0.o", "1.o");
            Run.in(
                            folder,
                            "gcc",
                            "-nostdlib",
                            "-static-pie",
                            "-Wl,--build-id=none",
                            parts.get(0),
                            parts.get(1),
                            "-o",
                            program)
                    .succeeded();
        }
        Recordings recording = new Recordings().mmap(Recordings.USER, 1, 0x1000, 0x1000, 0x1000, "/gone/shapes");
        LongStream.of(run.flow).distinct().forEach(at -> recording.sample(Recordings.USER, 1, at));
        Path file = recording.writeTo(builds.resolve("plain.data"));
        Path kept = recorded.getParent();

        assertThat(export("bolt", file, "--symfs", kept, "--dso", Files.copy(recorded, builds.resolve("renamed")))
                        .out())
                .startsWith("no_lbr ");
        assertThat(failure("bolt", file, "--symfs", kept, "--dso", other)).contains("its code differs");
        assertThat(failure("bolt", file, "--symfs", builds, "--dso", other)).contains("do not fit its instructions");
    }

    @Test
    void noNameBreaksOrForgesALineOfLlvmsProfile() throws IOException {
        Path source = Prerequisites.root().resolve("pugmark-e2e/src/test/resources/compilers/names.c");
        Path program = folder.resolve("names");
        Run.in(folder, "clang", "-O1", "-g", "-nostdlib", "-static-pie", source, "-o", program)
                .succeeded();
        Recordings recording = new Recordings().mmap(Recordings.USER, 1, 0x1000, 0x1000, 0x1000, program.toString());
        requireNonNull(ElfSymbols.of(ElfFile.open(program), Section.SYMTAB))
                .forEach((_, start) -> recording.sample(Recordings.USER, 1, start));
        Path profile = folder.resolve("names.prof");
        export("llvm-sample", recording.writeTo(folder.resolve("names.data")), "-o", profile);

        String read = Run.in(folder, "llvm-profdata", "show", "--sample", profile)
                .succeeded()
                .out();
        for (String name : List.of(
                "a\\x3a9 forged",
                "\\x201: 7",
                "\\x23hash",
                "\\x5bf\\x3a1 @ g]",
                "new\\x0aline:5:5",
                "-[Kept as:]",
                ".llvm.1")) {
            assertThat(read).contains("Function: " + name + ": ", "calls: " + name + ":");
        }
        assertThat(read).contains("inlined callee: \\x312 inlined: ");
    }

    private static EmulatedRun.Branch branch(long from, long to) {
        return new EmulatedRun.Branch(from, to, false, 0);
    }

    private long startOf(String function) {
        return startOf(function, Long.MAX_VALUE);
    }

    /** The last of that name which starts at or before an address. */
    private long startOf(String function, long address) {
        LongStream.Builder starts = LongStream.builder();
        requireNonNull(ElfSymbols.of(ElfFile.open(run.program), Section.SYMTAB))
                .forEach((name, start) -> starts.add(name.equals(function) && start <= address ? start : 0));
        return starts.build().max().orElseThrow();
    }

    private static Run export(String format, Path recording, Object... more) {
        return attempt(format, recording, more).succeeded();
    }

    private static Run attempt(String format, Path recording, Object... more) {
        return Pugmark.run(Stream.concat(
                        Stream.of("export", "--format", format, "-i", recording, "--symfs", folder), Stream.of(more))
                .toArray());
    }

    private static String failure(String format, Path recording, Object... more) {
        Path file = folder.resolve("refused");
        Run run = attempt(
                format,
                recording,
                Stream.concat(Stream.of("-o", file), Stream.of(more)).toArray());
        assertThat(run.status()).as(run.err()).isOne();
        assertThat(file).doesNotExist();
        return run.err().lines().toList().getLast();
    }

    private static String sql(Path recording, String query) {
        return Pugmark.run("sql", "-i", recording, "--symfs", folder, "--format", "csv", query)
                .lines()
                .getLast();
    }

    private static Map<String, Long> ranges(Run autofdo) {
        return autofdo.lines().stream()
                .filter(line -> line.matches("\\w+-\\w+:\\d+"))
                .map(line -> line.split(":", -1))
                .collect(Collectors.toMap(parts -> parts[0], parts -> Long.parseLong(parts[1])));
    }

    private static <T> Map<T, Long> tally(Stream<T> items) {
        return items.collect(Collectors.groupingBy(item -> item, Collectors.counting()));
    }

    private static List<String> edges(List<String> fdata) {
        return fdata.stream().map(line -> line.replaceFirst(" \\d+ \\d+$", "")).toList();
    }

    private static double similarity(Path one, Path other) {
        String report = Run.in(folder, "llvm-profdata", "overlap", "--sample", one, other)
                .succeeded()
                .out();
        return Double.parseDouble(report.replaceFirst("(?s).*profile similarity: ([\\d.]+)%.*", "$1"));
    }

    private Path profgen(boolean withPugmark) throws IOException {
        Path file = folder.resolve("profgen-" + withPugmark);
        withPerf(
                withPugmark,
                "llvm-profgen-14",
                "--binary",
                run.program,
                "--perfdata",
                stacks,
                "--format=text",
                "-o",
                file);
        return file;
    }

    /** What perf2bolt makes of a profile, sorted. */
    private List<String> aggregate(boolean withPugmark, Object... input) throws IOException {
        Path perf2bolt = Prerequisites.installed("/usr/lib/llvm-19/bin/perf2bolt", "bolt-19");
        withPerf(
                withPugmark,
                Stream.concat(Stream.of(perf2bolt, run.program, "-o", "out.fdata"), Stream.of(input))
                        .toArray());
        return Files.readAllLines(folder.resolve("out.fdata")).stream().sorted().toList();
    }

    private static void withPerf(boolean isPugmark, Object... command) throws IOException {
        Path bin = Files.createDirectories(folder.resolve("bin"));
        String perf = isPugmark ? String.join("' '", Pugmark.command()) : Prerequisites.tool("perf");
        assertThat(Files.writeString(bin.resolve("perf"), "#!/bin/sh\nexec '" + perf + "' \"$@\"\n")
                        .toFile()
                        .setExecutable(true))
                .isTrue();
        ProcessBuilder builder =
                new ProcessBuilder(Stream.of(command).map(Object::toString).toList()).directory(folder.toFile());
        builder.environment().put("PATH", bin + File.pathSeparator + System.getenv("PATH"));
        Run.of(builder).succeeded();
    }
}
