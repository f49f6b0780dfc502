package dev.pugmark.cli;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** Expands a pattern that the shell left alone, for more files than a command line holds. */
final class Globs {
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");

    private Globs() {}

    /** Those of all patterns but {@code -}. One that is named twice, or also through a link, is there once. */
    static List<Path> files(List<String> patterns) {
        Map<Path, Path> files = new LinkedHashMap<>();
        for (String pattern : patterns) {
            for (Path file : pattern.equals("-") ? List.<Path>of() : expand(pattern)) {
                files.putIfAbsent(identityOf(file), file);
            }
        }
        return List.copyOf(files.values());
    }

    private static Path identityOf(Path file) {
        try {
            return file.toRealPath();
        } catch (IOException e) {
            // A pipe has no real path, and a missing file gets its message when it is opened.
            return file.toAbsolutePath().normalize();
        }
    }

    /** In the order of their names. A file that has this very name is taken as it is. */
    static List<Path> expand(String pattern) {
        // Windows allows no wildcard in a Path, so the pattern stays text.
        Matcher wildcard = WILDCARD.matcher(pattern);
        if (new File(pattern).exists() || !wildcard.find()) {
            return List.of(Path.of(pattern));
        }
        String slashed = pattern.replace(File.separatorChar, '/');
        int start = slashed.lastIndexOf('/', wildcard.start()) + 1;
        List<String> parts = List.of(slashed.substring(start).split("/+"));
        List<Path> found = List.of(Path.of(pattern.substring(0, start)));
        try {
            for (int i = 0; i < parts.size(); i++) {
                String part = parts.get(i);
                List<Path> next = new ArrayList<>();
                for (Path folder : found) {
                    if (!Files.isDirectory(folder)) {
                        continue;
                    }
                    if (part.equals("**") && i < parts.size() - 1) {
                        addFoldersUnder(folder, next);
                    } else if (new File(folder.toAbsolutePath().toFile(), part).exists()) {
                        next.add(folder.resolve(part));
                    } else if (WILDCARD.matcher(part).find()) {
                        addMatches(folder, part, next);
                    }
                }
                found = next;
            }
        } catch (IOException e) {
            throw Failures.of("cannot list " + pattern, e);
        } catch (UncheckedIOException e) {
            throw Failures.of("cannot list " + pattern, requireNonNull(e.getCause()));
        } catch (PatternSyntaxException e) {
            throw new PugmarkException(pattern + " is neither a file nor a glob: " + e.getDescription(), e);
        }
        Failures.refuseIf(found.isEmpty(), "no file matches " + pattern);
        return found.stream().sorted().toList();
    }

    /** Links are not followed, as they could lead in a circle. */
    private static void addFoldersUnder(Path folder, List<Path> found) throws IOException {
        Path start = folder.toRealPath();
        try (Stream<Path> all = Files.find(start, Integer.MAX_VALUE, (_, attributes) -> attributes.isDirectory())) {
            all.forEach(each -> found.add(folder.resolve(start.relativize(each))));
        }
    }

    private static void addMatches(Path folder, String part, List<Path> found) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, part)) {
            for (Path entry : entries) {
                if (part.startsWith(".") || !entry.getFileName().toString().startsWith(".")) {
                    found.add(entry);
                }
            }
        }
    }
}
