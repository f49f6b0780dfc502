package dev.pugmark.bench;

import dev.pugmark.base.bytes.MappedFile;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A reference trace, written several times end to end. {@code image} is empty for a snapshot, which names its code. */
record LongTrace(Path path, String image, long instructions) {
    /** Encoded from QEMU's log. */
    static LongTrace ofPt(Bench bench, int times) {
        Path folder = bench.corpus().resolve("intel-pt-bench");
        Path copy = bench.scratch().resolve("bench-" + times + ".pt");
        repeat(folder.resolve("trace.pt.zst"), times, copy);
        return new LongTrace(copy, folder + "/program:1000:780e1@401000", 64_735_779L * times);
    }

    /** From hardware; most of its packets are MTC, CYC and PAD. */
    static LongTrace ofTimedPt(Bench bench, int times) {
        Path folder = bench.corpus().resolve("intel-pt/static-cxx");
        Path copy = bench.scratch().resolve("timed-" + times + ".pt");
        repeat(folder.resolve("trace.pt"), times, copy);
        try {
            String[] image =
                    Files.readString(folder.resolve("images.tsv")).strip().split("\t", -1);
            return new LongTrace(
                    copy, folder.resolve(image[0]) + ":" + image[1] + ":" + image[2] + "@" + image[3], 91_452L * times);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A snapshot with 1 MiB of ETMv4 trace of GCC's cc1. */
    static LongTrace ofEtm(Bench bench, int times) {
        try (DirectoryStream<Path> files =
                Files.newDirectoryStream(bench.corpus().resolve("coresight/etm4-cc1/snapshot"))) {
            Path copy = Files.createDirectories(bench.scratch().resolve("cc1-" + times));
            for (Path file : files) {
                repeat(file, file.endsWith("cstrace.bin") ? times : 1, copy.resolve(file.getFileName()));
            }
            return new LongTrace(copy, "", 7_581_461L * times);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Also undoes the file's compression. */
    static void repeat(Path file, int times, Path target) {
        try (OutputStream out = Files.newOutputStream(target)) {
            byte[] bytes = MappedFile.open(file).stream().readAllBytes();
            for (int i = 0; i < times; i++) {
                out.write(bytes);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path packets() {
        return image.isEmpty() ? path.resolve("cstrace.bin") : path;
    }

    List<String> countCommand(Bench bench) {
        return image.isEmpty()
                ? bench.pugmark("flow --format count --arm-snapshot", path)
                : bench.pugmark("flow --format count --strict --pt", path, "--image", image);
    }

    /** A fast wrong answer is worth nothing. */
    void check(String count) {
        if (!count.strip().equals(Long.toString(instructions))) {
            throw new IllegalStateException(path + " gave " + count.strip() + " instructions, not " + instructions);
        }
    }
}
