package dev.pugmark.e2e.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Jazzer's way in. The properties {@code parser} and {@code folder} say what to fuzz, and where. */
public final class Fuzzer {
    private static final Parser PARSER = Parser.labelled(System.getProperty("parser"));
    private static final Path FOLDER = Path.of(System.getProperty("folder"));

    private Fuzzer() {}

    /** Writes the seeds into the folder's {@code inputs}. */
    public static void main(String[] args) throws IOException {
        List<byte[]> seeds = new Seeds(FOLDER).of(PARSER);
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(Files.createDirectories(FOLDER.resolve("inputs")).resolve("seed-" + i), seeds.get(i));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        PARSER.read(input, FOLDER);
    }
}
