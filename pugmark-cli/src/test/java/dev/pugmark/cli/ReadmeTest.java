package dev.pugmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the README's library example as it is printed there. */
class ReadmeTest {
    @TempDir
    Path folder;

    @Test
    void theLibraryExampleFindsTheHotFunction() throws IOException {
        String readme = Files.readString(Prerequisites.root().resolve("README.md"));
        Path source =
                Files.writeString(folder.resolve("Hot.java"), readme.replaceAll("(?s).*?```java\n(.*?)```.*", "$1"));
        Run run = Run.in(
                Prerequisites.root(),
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                source);
        assertThat(run.lines()).hasSizeGreaterThan(100).contains("[divides, is_prime, count_primes, main, _start]");
    }
}
