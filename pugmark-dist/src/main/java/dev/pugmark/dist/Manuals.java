package dev.pugmark.dist;

import dev.pugmark.cli.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;

/** Writes the man pages and the shell completions, all from the commands' own descriptions of their flags. */
public final class Manuals {
    private Manuals() {}

    /** The arguments are the {@code share} folder to fill, and the date for the pages. */
    public static void main(String[] args) throws IOException {
        Path share = Path.of(args[0]);
        ManPages pages = new ManPages(LocalDate.parse(args[1]));
        write(share.resolve("man/man1"), "pugmark.1", pages.overview());
        for (Commands.Entry entry : Commands.ALL) {
            write(share.resolve("man/man1"), ManPages.nameOf(entry) + ".1", pages.of(entry));
        }
        write(share.resolve("bash-completion/completions"), "pugmark", Completions.bash());
        write(share.resolve("zsh/site-functions"), "_pugmark", Completions.zsh());
    }

    private static void write(Path folder, String name, String text) throws IOException {
        Files.writeString(Files.createDirectories(folder).resolve(name), text);
    }
}
