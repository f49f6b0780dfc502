package dev.pugmark.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.Consumer;

/** Reads text as people save it: compressed or not, in UTF-8 or UTF-16, with or without a byte order mark. */
public final class TextFiles {
    private static final int MOST_CHARACTERS = 16 << 20;
    private static final int LONGEST_LINE = 1 << 20;

    /** The fields of a listing come first in a line. After this much there can only be the rest of a name. */
    private static final int START_OF_A_LINE = 1 << 12;

    private TextFiles() {}

    /** For a small file. */
    public static String read(Path path) {
        StringBuilder text = new StringBuilder();
        forEachLine(MappedFile.open(path), LONGEST_LINE, line -> {
            if (text.append(line).append('\n').length() > MOST_CHARACTERS) {
                throw new PugmarkException(path + " is over 16 MiB, so it cannot be the file that is meant");
            }
        });
        return text.toString();
    }

    /** Lines may end in LF, CRLF or CR. Only the start of a long one is given, and spaces that do not break become plain ones. */
    public static void forEachLine(MappedFile file, Consumer<String> action) {
        forEachLine(file, START_OF_A_LINE, action);
    }

    private static void forEachLine(MappedFile file, int kept, Consumer<String> action) {
        long number = 1;
        char[] block = new char[1 << 16];
        StringBuilder line = new StringBuilder();
        boolean wasReturn = false;
        try (InputStreamReader in = new InputStreamReader(file.stream(), charsetOf(file))) {
            for (int count; (count = in.read(block)) >= 0; ) {
                for (int i = 0; i < count; wasReturn = block[i++] == '\r') {
                    char c = block[i];
                    if (c == '\r' || (c == '\n' && !wasReturn)) {
                        action.accept(line.substring(0, Math.min(kept, line.length())));
                        line.setLength(0);
                        number++;
                    } else if (c != '\n' && c != '\ufeff') {
                        if (line.length() == LONGEST_LINE) {
                            throw new PugmarkException(file.name() + ": line " + number
                                    + " is over the limit of 1 MiB, so this cannot be the file that is meant");
                        }
                        line.append(c == '\u00a0' ? ' ' : c);
                    }
                }
            }
        } catch (IOException e) {
            throw Failures.of("cannot read " + file.name(), e);
        }
        if (!line.isEmpty()) {
            action.accept(line.substring(0, Math.min(kept, line.length())));
        }
    }

    /** Whether it starts as text does. */
    public static boolean isText(MappedFile file) {
        String start = new String(
                file.slice(0, Math.min(file.size(), 512), ByteOrder.BIG_ENDIAN).toArray(0, Math.min(file.size(), 512)),
                charsetOf(file));
        return !start.isEmpty()
                && start.chars()
                        .allMatch(c -> c >= ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f' || c == 0x1b)
                && start.chars().filter(c -> c > '~').count() < start.length() / 4 + 1;
    }

    private static Charset charsetOf(MappedFile file) {
        int mark = file.size() < 2 ? 0 : file.slice(0, 2, ByteOrder.BIG_ENDIAN).u16(0);
        return mark == 0xfffe ? StandardCharsets.UTF_16LE : mark == 0xfeff ? StandardCharsets.UTF_16BE : UTF_8;
    }
}
