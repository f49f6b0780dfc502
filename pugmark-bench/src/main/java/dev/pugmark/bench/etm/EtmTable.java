package dev.pugmark.bench.etm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.bench.Race;
import dev.pugmark.coresight.Snapshot;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Prints the table of CoreSight speeds. Arguments: a scratch folder, the checkout, the reference material, and the rounds. */
public final class EtmTable {
    private static final int REPEATS = 32;
    private static final long INSTRUCTIONS = 7_581_461;
    /** With this heap, a trace ten times its size shows that memory does not grow with the trace. */
    private static final int SMALL_HEAP_MB = 48;

    private final Path folder;
    private final String pugmark;
    private final Path original;

    private EtmTable(Path folder, String root, Path original) {
        this.folder = folder;
        this.pugmark = root + "/pugmark";
        this.original = original;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        EtmTable table = new EtmTable(
                Path.of(args[0]).toAbsolutePath(),
                args[1],
                Path.of(args[2], "corpus/coresight/etm4-cc1/snapshot").toAbsolutePath());
        new Race(table.folder, 1)
                .run(List.of(List.of(
                        "gcc",
                        "-O2",
                        args[1] + "/pugmark-bench/src/main/resources/etm/opencsd-count.c",
                        "-o",
                        "opencsd",
                        "-lopencsd_c_api")));
        table.print(Integer.parseInt(args[3]));
    }

    private void print(int rounds) throws IOException, InterruptedException {
        Path snapshot = repeat(REPEATS);
        List<String> peer = openCsd(snapshot);
        List<String> ours = List.of(pugmark, "flow", "--arm-snapshot", snapshot.toString(), "--format", "count");
        List<String> alone =
                Stream.concat(ours.stream(), Stream.of("--jobs", "1")).toList();
        requireCount(ours, 256, REPEATS);
        requireCount(peer, 256, REPEATS);
        List<Race.Time> times = new Race(folder, rounds).run(List.of(ours, alone, peer));
        System.out.println("| Task | Pugmark | OpenCSD | Times as fast |\n|---|---|---|---|");
        row("242.6 million instructions: `flow --format count`", times.get(0), times.get(2));
        row("The same with `--jobs 1`", times.get(1), times.get(2));

        int repeats = 10 * SMALL_HEAP_MB;
        requireCount(
                List.of(pugmark, "flow", "--arm-snapshot", repeat(repeats).toString(), "--format", "count"),
                SMALL_HEAP_MB,
                repeats);
        System.out.println("\nA trace of " + repeats + " MiB decodes in a heap of " + SMALL_HEAP_MB + " MiB.");
    }

    /** A copy of the snapshot, with its buffer written so many times end to end. */
    private Path repeat(int times) throws IOException {
        Path copy = Files.createDirectory(folder.resolve("cc1-" + times));
        try (DirectoryStream<Path> files = Files.newDirectoryStream(original)) {
            for (Path file : files) {
                byte[] bytes = Files.readAllBytes(file);
                try (OutputStream out = Files.newOutputStream(copy.resolve(file.getFileName()))) {
                    for (int i = file.endsWith("cstrace.bin") ? times : 1; i > 0; i--) {
                        out.write(bytes);
                    }
                }
            }
        }
        return copy;
    }

    /** The registers are those of the one trace unit that wrote anything. */
    private List<String> openCsd(Path snapshot) {
        List<String> command = new ArrayList<>(
                List.of(folder + "/opencsd", snapshot + "/cstrace.bin", "12", "1", "28000ea1", "4100f403", "488"));
        for (Snapshot.Dump dump : Snapshot.read(snapshot).dumps()) {
            if (dump.core() == 0) {
                command.addAll(List.of(dump.file().toString(), Long.toHexString(dump.address())));
            }
        }
        return command;
    }

    private static void requireCount(List<String> command, int heapMegabytes, int repeats)
            throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().put("PUGMARK_JAVA_OPTS", "-Xmx" + heapMegabytes + "m");
        Process process = builder.start();
        String count = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        if (process.waitFor() != 0 || !count.equals(Long.toString(INSTRUCTIONS * repeats))) {
            throw new IllegalStateException(
                    command + " gave '" + count + "' instructions, not " + INSTRUCTIONS * repeats);
        }
    }

    private static void row(String task, Race.Time ours, Race.Time peer) {
        System.out.printf(Locale.ROOT, "| %s | %s | %s | %.1f |%n", task, ours, peer, peer.median() / ours.median());
    }
}
