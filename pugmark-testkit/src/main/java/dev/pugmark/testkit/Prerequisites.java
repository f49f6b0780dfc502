package dev.pugmark.testkit;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

/** What a test needs from the machine. Where it is missing the test skips with a message; in CI it fails. */
public final class Prerequisites {
    private Prerequisites() {}

    public static void require(boolean present, String whatIsMissing) {
        if (present) {
            return;
        }
        if ("true".equals(System.getenv("CI"))) {
            Assertions.fail("CI must run this test, but " + whatIsMissing);
        }
        System.err.println("skipped: " + whatIsMissing);
        Assumptions.abort(whatIsMissing);
    }

    /** The root of the checkout. */
    public static Path root() {
        return Path.of(System.getProperty("pugmark.root", ".")).toAbsolutePath().normalize();
    }

    /** A file or folder of the reference corpus, such as {@code perf-data/answers.tsv}. */
    public static Path corpus(String name) {
        return shared("corpus/" + name);
    }

    /** A path in the reference material: {@code $PUGMARK_SHARED}, or {@code shared} beside the checkout. */
    public static Path shared(String name) {
        String chosen = System.getenv("PUGMARK_SHARED");
        Path path = (chosen == null ? root().resolveSibling("shared") : Path.of(chosen)).resolve(name);
        require(Files.exists(path), path + " is missing");
        return path;
    }

    /** A program on the PATH. {@link Run} asks for the one that it starts, so this is for one that Pugmark is to run. */
    public static String tool(String name) {
        Optional<Path> found = Arrays.stream(
                        System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        require(found.isPresent(), name + " is not installed");
        return found.orElseThrow().toString();
    }

    /** A file that a Debian package installs. {@code scripts/check/bare} hides them all. */
    public static Path installed(String file, String debianPackage) {
        require(
                Files.exists(Path.of(file)) && System.getenv("PUGMARK_HIDE_INSTALLED") == null,
                file + " is missing (package " + debianPackage + ")");
        return Path.of(file);
    }

    /** A program that {@code .ci/run} unpacks into the user's cache, such as {@code new-perf/sid/perf}. */
    public static String cachedTool(String name) {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path path = Path.of(cache, name);
        require(Files.isExecutable(path), path + " is missing (.ci/run installs it)");
        return path.toString();
    }

    /** Debian's newest perf. */
    public static String newPerf() {
        return cachedTool("new-perf/sid/perf");
    }
}
