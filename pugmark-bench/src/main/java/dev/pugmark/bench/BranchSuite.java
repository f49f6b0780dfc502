package dev.pugmark.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A compiler's profile from 500 MiB of branch stacks, beside LLVM's own way to it. */
final class BranchSuite {
    private static final long BYTES = 500L << 20;
    private static final int GOAL = 10;
    private static final double LEAST_SIMILARITY = 99;

    private BranchSuite() {}

    static void run(Bench bench) {
        Path program = bench.scratch().resolve("words");
        Path data = bench.scratch().resolve("branches.data");
        bench.output(Bench.command(
                "clang++",
                "-O2 -static -gline-tables-only -fdebug-info-for-profiling",
                bench.root().resolve("pugmark-bench/src/main/resources/branches/words.cc"),
                "-o",
                program));
        try {
            new BranchStacks(bench, program).write(data, BYTES);
            List<String> ours = bench.pugmark("export --format llvm-sample -o ours.prof --dso ./words -i", data);
            List<String> peer = Bench.command(
                    "sh",
                    "-c",
                    "perf script --show-mmap-events -F ip,brstack -i branches.data >branches.txt"
                            + " && llvm-profgen-19 --binary words --perfscript branches.txt --format=text -o peer.prof");
            List<Race.Time> times = bench.race(List.of(ours, peer));
            Table.ofRatios()
                    .ratio(
                            "`export --format llvm-sample`, " + (Files.size(data) >> 20) + " MiB of branch stacks",
                            times.get(0),
                            "`perf script` and llvm-profgen 19",
                            times.get(1),
                            GOAL);
            if (!times.get(1).wasStopped()) {
                String overlap =
                        bench.output(Bench.command("llvm-profdata-19", "overlap --sample peer.prof ours.prof"));
                double similarity = LiveSuite.find(overlap, "profile similarity: ([\\d.]+)%");
                System.out.println("\nThe profiles are " + similarity + "% alike; the goal is "
                        + Table.atLeast(similarity, LEAST_SIMILARITY, "%"));
            }
            Files.delete(data);
            Files.deleteIfExists(bench.scratch().resolve("branches.txt"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
