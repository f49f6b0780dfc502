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

    /**
     * The arguments are the folder with the file {@code commands}, and that of the examples. In the file, $HERE and
     * $EXAMPLES stand for them. Each line is a command's words, parted by tabs, or {@code load} and a class's name.
     */
    public static void main(String[] args) throws IOException, ClassNotFoundException {
        Console silent = new Console(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        Main.startPreparing();
        for (String line : Files.readAllLines(Path.of(args[0], "commands"))) {
            List<String> words = List.of(
                    line.replace("$HERE", args[0]).replace("$EXAMPLES", args[1]).split("\t"));
            if (words.getFirst().equals("load")) {
                Class.forName(words.getLast());
            } else {
                System.out.println(Main.run(words, silent) + "\t" + line);
            }
        }
    }
}
