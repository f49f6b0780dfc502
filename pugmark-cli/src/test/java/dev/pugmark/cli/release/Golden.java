package dev.pugmark.cli.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file of expected text. {@code -Dgolden.update} rewrites it, for a change that only adds. */
record Golden(String name) {
    static final Path RESOURCES = Prerequisites.root().resolve("pugmark-cli/src/test/resources");

    String text() throws IOException {
        return Files.readString(file());
    }

    void check(String actual) throws IOException {
        if (Boolean.getBoolean("golden.update")) {
            Files.writeString(file(), actual);
        }
        assertThat(actual.lines())
                .as("%s; if the change breaks no user, run the test with -Dgolden.update", file())
                .containsExactlyElementsOf(text().lines().toList());
    }

    private Path file() {
        return RESOURCES.resolve("golden").resolve(name + ".txt");
    }
}
