package dev.pugmark.cli;

import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A small C program with known callers, to build and record in a test. */
public final class Programs {
    private static final String SOURCE = """
            #include <string.h>
            volatile long sink;
            char text[4] = "abc";
            static inline void spin(long n) { for (long i = 0; i < n; i++) sink += i; }
            __attribute__((noipa)) static void hidden(long n) { for (long i = 0; i < n; i++) sink += strlen(text + (sink & 1)); }
            __attribute__((noipa)) void leaf(long n) { spin(n); hidden(n / 4); sink++; }
            __attribute__((noipa)) void first(void) { leaf(3000000); sink++; }
            __attribute__((noipa)) void second(void) { leaf(1000000); first(); sink++; }
            int main(void) { for (int i = 0; i < 5; i++) { first(); second(); } }
            """;

    private Programs() {}

    public static Path build(Path folder, String name, String... flags) throws IOException {
        Files.writeString(folder.resolve("work.c"), SOURCE);
        Run.in(
                        folder,
                        Stream.concat(
                                        Stream.of(
                                                Prerequisites.tool("gcc"),
                                                "-O2",
                                                "-g",
                                                "-fno-omit-frame-pointer",
                                                "work.c",
                                                "-o",
                                                name),
                                        Stream.of(flags))
                                .toArray())
                .succeeded();
        return folder.resolve(name);
    }

    /** Records with the installed perf, in user mode; skips where the kernel allows no recording. */
    public static Path recordWithPerf(Path folder, String name, Object... flagsAndCommand) {
        String perf = Prerequisites.tool("perf");
        Prerequisites.require(
                Run.in(folder, perf, "stat", "-e", "cpu-clock:u", "true").status() == 0,
                "perf cannot open events here");
        Run.in(
                        folder,
                        Stream.concat(
                                        Stream.of(
                                                perf,
                                                "record",
                                                "-q",
                                                "-N",
                                                "--no-bpf-event",
                                                // Newer kernels refuse an ordinary user any chain that could include
                                                // them.
                                                "--user-callchains",
                                                "-e",
                                                "cpu-clock:u",
                                                "-o",
                                                name),
                                        Stream.of(flagsAndCommand))
                                .toArray())
                .succeeded();
        return folder.resolve(name);
    }

    /** One sample in {@code leaf}, from a host that is not this one. It is written beside the program. */
    public static Path recordingFromElsewhere(Path program) {
        return new Recordings()
                .withFeature(Feature.HOSTNAME, 8, "other")
                .mmap(Recordings.USER, 7, 0, 0x10000, 0, program.toString(), buildId(program))
                .sample(Recordings.USER, 7, addressOf(program, "leaf"))
                .writeTo(program.resolveSibling("perf.data"));
    }

    public static String buildId(Path elf) {
        return Run.in(elf.getParent(), Prerequisites.tool("readelf"), "-n", elf)
                .succeeded()
                .out()
                .replaceAll("(?s).*Build ID: (\\w+).*", "$1");
    }

    public static long addressOf(Path elf, String symbol) {
        return Run.in(elf.getParent(), Prerequisites.tool("nm"), elf).lines().stream()
                .filter(line -> line.endsWith(" " + symbol))
                .map(line -> Long.parseUnsignedLong(line.substring(0, line.indexOf(' ')), 16))
                .findFirst()
                .orElseThrow();
    }
}
