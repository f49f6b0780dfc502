package dev.pugmark.linux.record;

import dev.pugmark.linux.host.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Chooses what to add to NODE_OPTIONS. Node.js exits at an option there that it does not know. */
final class NodeOptions {
    /** Versions 10 and 11 do not know quotes, and stop reading at a word that is no option. */
    private static final String MAP = "\"--perf-basic-prof\"";
    /** Gives each interpreted function its own copy of the interpreter's entry, which the map names. */
    private static final String INTERPRETED = "\"--interpreted-frames-native-stack\"";

    private static final Pattern VERSION =
            Pattern.compile("#define NODE_MAJOR_VERSION (\\d{1,3})\\s+#define NODE_MINOR_VERSION (\\d{1,3})\\b");
    private static final Pattern BETWEEN_PATHS = Pattern.compile("[\\s\"'`;:=&|(),\\[\\]]+");
    private static final int LONGEST_SCRIPT = 1 << 16;
    private static final int MOST_WORDS = 16;

    private NodeOptions() {}

    /** What every Node.js accepts that is first on the path, or that the command or its script names. */
    static String forCommand(List<String> command, String searchPath) {
        Set<Path> programs = new LinkedHashSet<>();
        Stream.of(searchPath.split(":", -1))
                .flatMap(folder -> file(folder + "/node"))
                .findFirst()
                .ifPresent(programs::add);
        for (String word : command.subList(0, Math.min(command.size(), MOST_WORDS))) {
            BETWEEN_PATHS
                    .splitAsStream(word + " " + scriptAt(word))
                    .filter(path -> path.endsWith("/node") || path.endsWith("/bin"))
                    .flatMap(path -> file(path.endsWith("/bin") ? path + "/node" : path))
                    .forEach(programs::add);
        }
        List<Integer> versions = programs.stream().map(NodeOptions::versionOf).toList();
        if (versions.stream().anyMatch(version -> version < 10_000)) {
            return "";
        }
        boolean isRejected = versions.stream()
                .anyMatch(
                        version -> (version >= 12_000 && version < 12_017) || (version >= 13_000 && version < 13_013));
        return isRejected ? MAP : MAP + " " + INTERPRETED;
    }

    /** A thousand times the major number plus the minor, from the header that is installed with it. Nothing is run. */
    private static int versionOf(Path node) {
        try {
            Path header = node.toRealPath().resolveSibling("../include/node/node_version.h");
            Matcher version = VERSION.matcher(Files.isRegularFile(header) ? KernelFiles.text(header) : "");
            return version.find()
                    ? 1000 * Integer.parseInt(version.group(1)) + Integer.parseInt(version.group(2))
                    : Integer.MAX_VALUE;
        } catch (IOException e) {
            return Integer.MAX_VALUE;
        }
    }

    /** Empty unless the word names a small file. One without a size is left alone: reading may take its content away. */
    private static String scriptAt(String word) {
        return file(word)
                .filter(path -> path.toFile().length() > 0 && path.toFile().length() < LONGEST_SCRIPT)
                .map(KernelFiles::text)
                .findAny()
                .orElse("");
    }

    private static Stream<Path> file(String path) {
        try {
            return Stream.of(Path.of(path)).filter(Files::isRegularFile);
        } catch (InvalidPathException e) {
            return Stream.empty();
        }
    }
}
