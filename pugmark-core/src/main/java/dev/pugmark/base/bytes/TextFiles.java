package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;
import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.XmlStreamReader;

/** The one reader of text that users give. A file is in UTF-8, unless a byte order mark says otherwise. */
public final class TextFiles {
    private static final int MOST_CHARACTERS = 16 << 20;
    private static final int LONGEST_LINE = 1 << 20;

    private TextFiles() {}

    /** For a small file. Each line of the result ends in LF. */
    public static String read(Path path) {
        return read(MappedFile.open(path));
    }

    /** As above. */
    public static String read(MappedFile file) {
        StringBuilder text = new StringBuilder();
        forEachLine(file, line -> {
            if (text.append(line).append('\n').length() > MOST_CHARACTERS) {
                throw new PugmarkException(file.name() + " is over 16 MiB, so it cannot be the file that is meant");
            }
        });
        return text.toString();
    }

    /** Lines may end in LF, CRLF or CR. The spaces that do not break, which mail and web pages put in, become plain. */
    public static void forEachLine(MappedFile file, Consumer<String> action) {
        try (LineLimit limit = new LineLimit(open(file))) {
            BufferedReader in = new BufferedReader(limit);
            for (String line; (line = in.readLine()) != null; limit.nextLine()) {
                action.accept(line.replace('\u00a0', ' '));
            }
        } catch (IOException e) {
            throw Failures.of("cannot read " + file.name(), e);
        }
    }

    /** The text with its own line ends and spaces. The caller limits its size. */
    public static String verbatim(MappedFile file) throws IOException {
        return IOUtils.toString(open(file));
    }

    /** Whether it starts as text does, for an input that may also be machine code or packets. */
    public static boolean isText(MappedFile file) {
        char[] block = new char[512];
        try (Reader in = open(file)) {
            String start = new String(block, 0, IOUtils.read(in, block));
            return !start.isEmpty()
                    && start.chars().allMatch(c -> c >= ' ' || "\t\n\r\f\u001b".indexOf(c) >= 0)
                    && start.chars().filter(c -> c > '~').count() < start.length() / 4 + 1;
        } catch (IOException e) {
            return false;
        }
    }

    /** For a parser that cannot afford a string for each line. In spite of its name, the library's reader takes any text. */
    public static Reader open(MappedFile file) throws IOException {
        return XmlStreamReader.builder().setInputStream(file.stream()).get();
    }

    /** Keeps a file without line ends from filling the heap. */
    private static final class LineLimit extends FilterReader {
        private long number = 1;
        private int taken;

        LineLimit(Reader in) {
            super(in);
        }

        void nextLine() {
            number++;
            taken = 0;
        }

        @Override
        public int read(char[] block, int offset, int length) throws IOException {
            if (taken > LONGEST_LINE) {
                throw new IOException(
                        "line " + number + " is over the limit of 1 MiB, so this cannot be the file that is meant");
            }
            int count = super.read(block, offset, length);
            taken += count;
            return count;
        }
    }
}
