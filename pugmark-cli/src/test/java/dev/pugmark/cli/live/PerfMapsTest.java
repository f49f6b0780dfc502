package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which generated code ran, by a map that has no times and only a process id for a name. */
class PerfMapsTest {
    /** Runs one address under two names. With an argument, it writes both lines only as it ends. */
    private static final String PROGRAM = """
            #include <stdio.h>
            #include <string.h>
            #include <sys/mman.h>
            #include <time.h>
            #include <unistd.h>
            static const unsigned char countDown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
            int main(int count, char **words) {
                char path[64];
                void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                memcpy(code, countDown, sizeof countDown);
                sprintf(path, "/tmp/perf-%d.map", getpid());
                FILE *map = fopen(path, "w"), *name = fopen("map", "w");
                fputs(path, name);
                for (int i = 1; i <= 2; i++) {
                    fprintf(map, "%lx 6 %s\\n", (long) code, i == 1 ? "first" : "second");
                    if (count == 1) fflush(map);
                    while (clock() < i * 300000) ((void (*)(long)) code)(1000000);
                }
            }
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"./app", "unshare -pfm sh -c 'mount -t tmpfs none /tmp; exec ./app'"})
    void aReusedAddressIsNamedByWhenItsLinesAppeared(String command) {
        Prerequisites.require(
                Run.in(folder, Prerequisites.tool("unshare"), "-pfm", "true").status() == 0,
                "no namespaces can be made here");
        String remove = command.equals("./app") ? "rm $(cat map);" : "";
        assertThat(names(run(
                        "pugmark record -N -e cpu-clock:u -- " + command + ";" + remove + "pugmark script -F ip,sym")))
                .startsWith("first")
                .endsWith("second")
                .isSubsetOf("first", "first | second", "second")
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pugmark record -N -e cpu-clock:u ./app buffered", "perf record -Nq -e cpu-clock:u ./app"})
    void whereTheTimeIsNotKnownTheFrameHasBothNames(String recording) {
        assertThat(names(run(recording + "; pugmark script -F ip,sym; rm $(cat map)")))
                .containsExactly("first | second");
    }

    @ParameterizedTest
    @CsvSource({
        "touch -d -1hour, left by an earlier process",
        "sleep 0.05; touch, written after the recording",
        "chown 4321, is another user's"
    })
    void aMapThatCannotBeTheProcesssIsNotUsed(String change, String reason) {
        Sandbox.requirePrivileges();
        Run run = run("perf record -Nq -e cpu-clock:u ./app; " + change
                + " $(cat map); pugmark script -F ip,sym; rm $(cat map)");
        assertThat(names(run)).isEmpty();
        assertThat(run.err()).contains(reason, "--symfs /tmp/ uses it");
    }

    /** The names of the map in the order of time, without repeats. */
    private static List<String> names(Run script) {
        List<String> names = new ArrayList<>();
        for (String line : script.lines()) {
            String name = line.strip().split(" ", 2)[1];
            if (name.matches("(first|second).*")
                    && (names.isEmpty() || !names.getLast().equals(name))) {
                names.add(name);
            }
        }
        return names;
    }

    private Run run(String script) {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "this is not an x86-64 machine");
        Prerequisites.tool("perf");
        try {
            Files.writeString(folder.resolve("app.c"), PROGRAM);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Run.in(folder, Prerequisites.tool("gcc"), "app.c", "-o", "app").succeeded();
        return new Sandbox(folder).sh(script).succeeded();
    }
}
