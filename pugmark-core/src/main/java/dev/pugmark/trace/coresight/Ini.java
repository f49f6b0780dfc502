package dev.pugmark.trace.coresight;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.base.text.Printable;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A file of sections with keys and values, as a snapshot has them. A key can come more than once. */
final class Ini {
    private static final int MAX_SIZE = 4 << 20;

    record Entry(String key, String value) {}

    final Path file;
    private final Map<String, List<Entry>> sections = new LinkedHashMap<>();

    Ini(Path file) {
        this.file = file;
        MappedFile mapped = MappedFile.open(file);
        if (mapped.size() > MAX_SIZE) {
            throw new PugmarkException(file + " is too large to be a snapshot's .ini file");
        }
        List<Entry> section = new ArrayList<>();
        for (String whole : TextFiles.read(mapped).split("\n", -1)) {
            String line = whole.strip();
            int equals = line.indexOf('=');
            if (line.startsWith("[") && line.indexOf(']') > 0) {
                section = sections.computeIfAbsent(
                        line.substring(1, line.indexOf(']')).strip(), _ -> new ArrayList<>());
            } else if (equals > 0 && !line.startsWith(";") && !line.startsWith("#")) {
                section.add(new Entry(line.substring(0, equals).strip(), valueOf(line.substring(equals + 1))));
            }
        }
    }

    private static String valueOf(String text) {
        int comment = text.indexOf(';');
        String value = (comment < 0 ? text : text.substring(0, comment)).strip();
        boolean isQuoted = value.length() > 1 && value.startsWith("\"") && value.endsWith("\"");
        return isQuoted ? value.substring(1, value.length() - 1) : value;
    }

    Set<String> sectionNames() {
        return sections.keySet();
    }

    List<Entry> entries(String section) {
        return sections.getOrDefault(section, List.of());
    }

    /** A register's key may have more about it in brackets, as in {@code TRCIDR0(0x078)}. */
    @Nullable
    String find(String section, String key) {
        for (Entry entry : entries(section)) {
            int bracket = entry.key.indexOf('(');
            if ((bracket < 0 ? entry.key : entry.key.substring(0, bracket).strip()).equalsIgnoreCase(key)) {
                return entry.value;
            }
        }
        return null;
    }

    String text(String section, String key) {
        String value = find(section, key);
        if (value == null) {
            throw new PugmarkException(
                    file + " has no " + key + " under [" + section + "]; the snapshot cannot be read without it");
        }
        return value;
    }

    long number(String section, String key) {
        String value = text(section, key);
        boolean isHex = value.startsWith("0x") || value.startsWith("0X");
        try {
            return Long.parseUnsignedLong(isHex ? value.substring(2) : value, isHex ? 16 : 10);
        } catch (NumberFormatException e) {
            throw new PugmarkException(
                    file + ": " + key + " under [" + section + "] is " + Printable.of(value) + ", which is no number");
        }
    }

    long number(String section, String key, long otherwise) {
        return find(section, key) == null ? otherwise : number(section, key);
    }

    /** A file that it names, beside itself. */
    Path sibling(String name) {
        try {
            return file.resolveSibling(name.replace('\\', '/'));
        } catch (InvalidPathException e) {
            throw new PugmarkException(file + " names a file that cannot exist: " + Printable.of(name));
        }
    }
}
