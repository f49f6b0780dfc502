package dev.pugmark.cli.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.testkit.MissingTools;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The tests pass on a machine that lacks their tools, because {@link Run} asks for each. */
class ToolsTest {
    @TempDir
    Path folder;

    @Test
    void noTestStartsAProcessInAnotherWay() throws IOException {
        try (Stream<Path> modules = Files.list(Prerequisites.root())) {
            for (Path tests : modules.map(module -> module.resolve("src/test/java"))
                    .filter(Files::exists)
                    .toList()) {
                try (Stream<Path> files = Files.walk(tests)) {
                    assertThat(files.filter(Files::isRegularFile))
                            .allSatisfy(
                                    file -> assertThat(file)
                                            .content()
                                            .withFailMessage("%s must start its process with Run.of or Run.start", file)
                                            .doesNotContainPattern(
                                                    "(Process \\w+ =[^;]*|new ProcessBuilder\\([^;]*|[bB]uilder)\\.start\\(\\)\\s*[;.]|getRuntime\\(\\)\\s*\\.exec\\("));
                }
            }
        }
    }

    @Test
    void aMissingProgramEndsTheTestAlsoInsideAScript() {
        for (List<String> command : List.of(List.of("no-such-tool"), List.of("sh", "-c", "no-such-tool | :"))) {
            assertThatThrownBy(() -> Run.in(folder, command.toArray()))
                    .hasMessageContainingAll("no-such-tool", "is not installed");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "test: line 2: objcopy: command not found",
                "collect2: fatal error: cannot find 'ld'",
                "clang: error: invalid linker name in argument '-fuse-ld=mold'",
                "gcc: fatal error: cannot execute 'cc1plus': execvp: No such file or directory",
                "gcc: fatal error: cannot execute 'objcopy': execvp: No such file or directory",
                "/usr/bin/ld: unrecognised emulation mode: aarch64linux",
                "p.c:1:10: fatal error: stdio.h: No such file or directory",
                "/usr/include/stdio.h:27:10: fatal error: 'bits/libc-header-start.h' file not found",
                "p.cc:1:10: fatal error: 'vector' file not found",
                "ld.lld: error: cannot open Scrt1.o: No such file or directory",
                "/usr/bin/ld: cannot find -lc: No such file or directory"
            })
    void aMissingHelperIsRecognised(String complaint) {
        assertThat(MissingTools.complaintIn("a warning\n" + complaint)).isPresent();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "p.c:1:10: fatal error: shapes.h: No such file or directory",
                "p.c:3:1: error: expected ';'",
                "/usr/bin/ld: cannot find main.o: No such file or directory",
                "sh: 1: ./work: not found"
            })
    void aTestsOwnMistakeIsNot(String complaint) {
        assertThat(MissingTools.complaintIn(complaint)).isEmpty();
    }
}
