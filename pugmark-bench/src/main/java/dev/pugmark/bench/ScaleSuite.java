package dev.pugmark.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Inputs ten times the size: time must grow no faster, and the heap need not grow at all. */
final class ScaleSuite {
    private static final int FACTOR = 10;

    private record Job(List<String> command, Path input) {}

    private final Bench bench;
    private final Table table =
            new Table("Task", "Time", "On the large input", "Times the size", "Times as long", "Its size", "Heap");

    ScaleSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        try {
            recording("fp.data", 112, "report --stdio", "script");
            recording("dwarf.data", 192, "report --stdio", "export --format folded --no-inline");
            recording("build.data", Bench.HEAP_MB, "report --stdio");
            String report = "report --stdio -i";
            Path sparse = bench.inputs().resolve("dwarf.data");
            Path dense = bench.inputs().resolve("dwarf-dense.data");
            compare(
                    "`dwarf.data` recorded at ten times the rate: `report --stdio`",
                    new Job(bench.pugmark(report, sparse), sparse),
                    new Job(bench.pugmark(report, dense), dense),
                    192);
            newStacks();
            trace("PT, 259 million instructions", LongTrace.ofPt(bench, 4), LongTrace.ofPt(bench, 4 * FACTOR), 24);
            trace("ETMv4, 243 million", LongTrace.ofEtm(bench, 32), LongTrace.ofEtm(bench, 32 * FACTOR), 32);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void recording(String name, int heapMegabytes, String... commands) throws IOException {
        Path small = bench.inputs().resolve(name);
        Path large = bench.scratch().resolve(name);
        LongRecording.write(small, FACTOR, large);
        if (samples(large) != FACTOR * samples(small)) {
            throw new IllegalStateException(large + " has not " + FACTOR + " times the samples");
        }
        for (String words : commands) {
            compare(
                    CommandSuite.title(words, name),
                    new Job(bench.pugmark(words, "-i", small), small),
                    new Job(bench.pugmark(words, "-i", large), large),
                    heapMegabytes);
        }
        Files.delete(large);
    }

    /** Every sample brings 21 new call paths, so the large recording has about 2.3 million. */
    private void newStacks() throws IOException {
        Path program = bench.compile(RecorderSuite.MANY_FUNCTIONS, "-O2 -pthread");
        Path small = bench.scratch().resolve("few.data");
        Path large = bench.scratch().resolve("many.data");
        bench.output(RecorderSuite.recordMany(bench, program, 2, small));
        bench.output(RecorderSuite.recordMany(bench, program, 18, large));
        for (String words : List.of("report --stdio", "view -o page.html")) {
            compare(
                    "New stacks all the time, " + samples(large) + " in the large input: `" + words + "`",
                    new Job(bench.pugmark(words, "-i", small), small),
                    new Job(bench.pugmark(words, "-i", large), large),
                    Bench.HEAP_MB);
        }
    }

    private long samples(Path recording) {
        return (long)
                LiveSuite.find(bench.output(bench.pugmark("report --stats -i", recording)), "SAMPLE events: *(\\d+)");
    }

    private void trace(String title, LongTrace small, LongTrace large, int heapMegabytes) throws IOException {
        large.check(bench.output(large.countCommand(bench)));
        compare(
                title + ": `flow --format count`",
                new Job(small.countCommand(bench), small.packets()),
                new Job(large.countCommand(bench), large.packets()),
                heapMegabytes);
    }

    private void compare(String title, Job small, Job large, int heapMegabytes) throws IOException {
        List<Race.Time> times =
                new Race(bench.scratch(), bench.rounds(), heapMegabytes).run(List.of(small.command(), large.command()));
        table.row(
                title,
                times.get(0).toString(),
                times.get(1).toString(),
                Table.number((double) Files.size(large.input()) / (double) Files.size(small.input())),
                Table.number(times.get(1).median() / times.get(0).median()),
                (Files.size(large.input()) >> 20) + " MiB",
                heapMegabytes + " MiB");
    }
}
