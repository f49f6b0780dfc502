package dev.pugmark.e2e.fuzz;

import dev.pugmark.cli.PreparedCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Runs our commands on an input. */
final class Commands {
    private static final Map<List<String>, PreparedCommand> PREPARED = new ConcurrentHashMap<>();

    private Commands() {}

    /** In {@code line}, FOLDER/input is the input, and a plus joins the two words of a command's name. */
    static void run(Path folder, String line, byte[] input) throws IOException {
        replace(folder.resolve("input"), input);
        List<String> words = Stream.of(line.split(" "))
                .map(word -> word.replace("FOLDER", folder.toString()))
                .toList();
        PREPARED.computeIfAbsent(
                        words,
                        _ -> new PreparedCommand(words.getFirst().replace('+', ' '), words.subList(1, words.size())))
                .run();
    }

    /** Some file systems write a file to disk at once if it was truncated. */
    static void replace(Path file, byte[] content) throws IOException {
        Files.deleteIfExists(file);
        Files.write(file, content);
    }
}
