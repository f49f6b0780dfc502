package dev.pugmark.bench.pt;

import dev.pugmark.bench.Race;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.flow.Flow;
import dev.pugmark.flow.GivenImage;
import dev.pugmark.flow.Trace;
import dev.pugmark.image.SymbolOptions;
import dev.pugmark.pipeline.ParallelFlow;
import dev.pugmark.pipeline.Traces;
import dev.pugmark.pt.PtConfig;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Prints the table of Intel PT speeds. Arguments: a scratch folder, the checkout, the reference material, the perf to compare with, and the rounds. */
public final class PtTable {
    private static final int REPEATS = 16;
    private static final long INSTRUCTIONS = 64_735_779L * REPEATS;
    private static final int TIMED_REPEATS = 4000;

    private final Path folder;
    private final int rounds;
    private final Race race;
    private final String pugmark;
    private final Path corpus;

    private PtTable(Path folder, String root, Path corpus, int rounds) {
        this.pugmark = root + "/pugmark";
        this.corpus = corpus;
        this.folder = folder;
        this.rounds = rounds;
        race = new Race(folder, rounds);
    }

    public static void main(String[] args) throws IOException {
        PtTable table = new PtTable(
                Path.of(args[0]).toAbsolutePath(),
                args[1],
                Path.of(args[2], "corpus/intel-pt-bench").toAbsolutePath(),
                Integer.parseInt(args[4]));
        new Race(table.folder, 1)
                .run(List.of(List.of(
                        "gcc",
                        "-O2",
                        args[1] + "/pugmark-bench/src/main/resources/pt/libipt-count.c",
                        "-o",
                        "libipt",
                        "-lipt")));
        System.out.println("| Task | Pugmark | Peer | Times as fast |\n|---|---|---|---|");
        table.count(
                "1.04 billion instructions",
                table.repeat(table.corpus.resolve("trace.pt.zst"), REPEATS),
                table.corpus.resolve("program"),
                "1000:780e1@401000",
                INSTRUCTIONS);
        Path real = table.corpus.resolveSibling("intel-pt/static-cxx");
        String[] image = Files.readString(real.resolve("images.tsv")).strip().split("\t", -1);
        table.count(
                "366 million, with MTC and CYC",
                table.repeat(real.resolve("trace.pt"), TIMED_REPEATS),
                real.resolve(image[0]),
                image[1] + ":" + image[2] + "@" + image[3],
                91_452L * TIMED_REPEATS);
        table.besidePerf(args[3], "script --itrace=b -F ip,addr", "script --itrace=b -F ip,addr");
        table.besidePerf(args[3], "report --stdio", "report --stdio --itrace=i100i");
        table.inferKernel();
    }

    /** No other decoder can do this, so the peer is ourselves with the live text. */
    private void inferKernel() throws IOException {
        Path kernel = corpus.resolveSibling("kernel-syscall");
        Files.copy(MappedFile.open(kernel.resolve("vmlinux.zst")).stream(), folder.resolve("vmlinux"));
        List<String> flow = List.of(
                pugmark,
                "flow",
                "-i",
                kernel + "/mixed/perf.data",
                "--symfs",
                kernel + "/mixed",
                "--format",
                "ip",
                "--strict");
        List<Race.Time> times = race.run(List.of(
                Stream.concat(flow.stream(), Stream.of("--vmlinux", "vmlinux")).toList(),
                Stream.concat(flow.stream(), Stream.of("--kcore", kernel + "/mixed/kcore.zst"))
                        .toList()));
        row("1.75 million through a kernel: `--vmlinux`, our own `--kcore`", times.get(0), times.get(1));
    }

    private Path repeat(Path trace, int times) throws IOException {
        MappedFile file = MappedFile.open(trace);
        byte[] bytes = file.slice(0, file.size(), ByteOrder.LITTLE_ENDIAN).toArray(0, file.size());
        Path repeated = folder.resolve("repeated-" + times + ".pt");
        try (OutputStream out = Files.newOutputStream(repeated)) {
            for (int i = 0; i < times; i++) {
                out.write(bytes);
            }
        }
        return repeated;
    }

    private void count(String title, Path trace, Path program, String part, long instructions) {
        List<String> libipt = new ArrayList<>(List.of(folder + "/libipt", trace.toString(), program.toString()));
        libipt.addAll(List.of(part.split("[:@]", -1)));
        String image = program + ":" + part;
        List<Race.Time> whole = race.run(List.of(
                List.of(pugmark, "flow", "--pt", trace.toString(), "--image", image, "--format", "count", "--strict"),
                libipt));
        Race.Time peer = whole.get(1);
        row(title + ": `flow --format count`, libipt's block decoder", whole.get(0), peer);
        // The first round warms the JVM up.
        double[][] seconds = new double[2][rounds + 1];
        for (int round = 0; round <= rounds; round++) {
            for (int jobs = 1; jobs <= 2; jobs++) {
                seconds[jobs - 1][round] = decode(trace, image, jobs, instructions);
            }
        }
        row("The decoder alone on one thread, libipt", timeOf(seconds[0]), peer);
        row("The decoder on two threads, on one", timeOf(seconds[1]), timeOf(seconds[0]));
    }

    private static double decode(Path trace, String image, int jobs, long expected) {
        long start = System.nanoTime();
        Trace raw = Traces.readPt(
                        Traces.emptyRecording(trace.toString()),
                        MappedFile.open(trace),
                        PtConfig.ofCpu(0, 0),
                        SymbolOptions.DEFAULT,
                        List.of(GivenImage.parse(image)))
                .open(Trace.Depth.COUNT);
        try (Flow flow = new ParallelFlow(raw, jobs)) {
            long count = flow.countInstructions();
            if (count != expected) {
                throw new IllegalStateException(trace + " gave " + count + " instructions, not " + expected);
            }
        }
        return (double) (System.nanoTime() - start) / 1e9;
    }

    private static Race.Time timeOf(double[] withWarmUp) {
        double[] sorted = Arrays.stream(withWarmUp).skip(1).sorted().toArray();
        return new Race.Time(sorted[sorted.length / 2], sorted[0], sorted[sorted.length - 1]);
    }

    private void besidePerf(String perf, String ours, String theirs) {
        List<Race.Time> times = race.run(List.of(command(pugmark, ours), command(perf, theirs)));
        row("`" + ours + "`, `perf " + theirs + "`", times.get(0), times.get(1));
    }

    private List<String> command(String program, String words) {
        return Stream.of(
                        List.of(program),
                        List.of(words.split(" ", -1)),
                        List.of("-i", corpus + "/perf.data", "--symfs", corpus.toString()))
                .flatMap(List::stream)
                .toList();
    }

    private static void row(String task, Race.Time ours, Race.Time peer) {
        System.out.printf(Locale.ROOT, "| %s | %s | %s | %.1f |%n", task, ours, peer, peer.median() / ours.median());
    }
}
