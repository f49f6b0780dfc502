package dev.pugmark.e2e.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What goes into a page. The tests in pugmark-export/web use it in a browser. */
class ViewTest {
    private static final String SOURCE_LINE = "return n % divisor == 0;";

    private final Path examples = Prerequisites.root().resolve("examples");

    @TempDir
    Path folder;

    @Test
    void someoneElsesRecordingPullsInNoSourceUnasked() throws IOException {
        // The debug information says ./primes.c, which here is a file of the user's.
        Files.writeString(folder.resolve("primes.c"), "private\n".repeat(50));
        Run run = view(Map.of());
        assertThat(folder.resolve("profile.html"))
                .content()
                .contains("is_prime")
                .doesNotContain("private");
        assertThat(run.err())
                .contains(
                        "the page holds",
                        "the disassembly of 5 functions from primes; no source code",
                        "--source-dir",
                        "open it in a browser");
    }

    @Test
    void embeddedSourcesAreListedAndCanBeLeftOut() {
        Run run = Pugmark.run(words("--source-dir", examples, "-o", "-")).succeeded();
        assertThat(run.err()).contains("source lines from " + examples.resolve("primes.c"));
        assertThat(run.out()).contains(SOURCE_LINE);
        assertThat(Pugmark.run(words("--source-dir", examples, "-o", "-", "--no-source"))
                        .succeeded()
                        .out())
                .doesNotContain(SOURCE_LINE);
    }

    @Test
    void theBrowserGetsThePagesAddress() throws IOException {
        Path opened = folder.resolve("opened");
        Run.in(folder, "mkfifo", opened).succeeded();
        Path browser = Files.writeString(folder.resolve("browser"), "echo \"$1\" > opened\n");
        assertThat(view(Map.of("BROWSER", "sh " + browser), "--open", "-o", "a b.html")
                        .err())
                .contains("gave it to sh");
        assertThat(Run.in(folder, "cat", opened).out()).endsWith("/a%20b.html\n");
    }

    @Test
    void ofTooManyCallsTheLongestAreKept() {
        Path trace = Prerequisites.corpus("intel-pt-bench");
        Run run = Pugmark.run("view", "-i", trace.resolve("perf.data"), "--symfs", trace, "-o", "-")
                .succeeded();
        assertThat(run.err()).containsPattern("the call timeline has [23]\\d{5} of 1204837 calls: those of at least");
        assertThat(run.out().length()).isLessThan(10_000_000);
    }

    @Test
    void assumedKernelPatchesAreCountedAndMarkedAlsoFromAnArchive() {
        Path traced = Prerequisites.corpus("kernel-syscall/getpid");
        Path archive = folder.resolve("getpid.pug");
        Pugmark.run(
                        "archive",
                        "-i",
                        traced.resolve("perf.data"),
                        "--symfs",
                        traced,
                        "-k",
                        traced.resolveSibling("vmlinux.zst"),
                        "-o",
                        archive)
                .succeeded();
        long assumed = Pugmark.run("kernel", "patches", "-i", archive).lines().stream()
                .filter(line -> line.matches("\\S+ +assumed .*"))
                .count();
        assertThat(Pugmark.run("view", "-i", archive, "-o", "-").succeeded().out())
                .contains("\"" + assumed + " kernel patches assumed", "  # assumed: return-thunk=");
        assertThat(Pugmark.run("annotate", "-i", archive, "syscall_enter_from_user_mode")
                        .out())
                .containsPattern("ffffffff81a0e74a: .*  # assumed: return-thunk=")
                .containsPattern("ffffffff81a0e72c:  sti\n");
    }

    @Test
    void anEmptyPageSaysWhy() {
        Path empty = new Recordings().comm(1, 1, "idle").writeTo(folder.resolve("empty.data"));
        assertThat(Pugmark.run("view", "-i", empty, "-o", "-").succeeded().out())
                .contains("the program ran for too short a time");
    }

    private Object[] words(Object... flags) {
        return Stream.concat(
                        Stream.of("view", "-i", examples.resolve("primes.data.zst"), "--symfs", examples),
                        Stream.of(flags))
                .toArray();
    }

    private Run view(Map<String, String> environment, Object... flags) {
        ProcessBuilder builder = new ProcessBuilder(Pugmark.command(words(flags))).directory(folder.toFile());
        builder.environment().putAll(environment);
        return Run.of(builder).succeeded();
    }
}
