package dev.pugmark.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs a file of commands in one JVM, without output, so that the JVM can save what it has learned. An AOT cache holds
 * only for the class path that made it, and a release makes its own, so this has to be on that path.
 */
public final class Batch {
    private Batch() {}

    /** Each line is a command's words, parted by tabs, or {@code load} and the name of a class. */
    public static void main(String[] args) throws IOException, ClassNotFoundException {
        Console silent = new Console(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        Main.startPreparing();
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            List<String> words = List.of(line.split("\t"));
            if (words.getFirst().equals("load")) {
                Class.forName(words.getLast());
            } else {
                System.out.println(Main.run(words, silent) + "\t" + line);
            }
        }
    }
}
