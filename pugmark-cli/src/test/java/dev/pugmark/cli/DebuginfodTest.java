package dev.pugmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against a server of the test's own, on loopback. */
class DebuginfodTest {
    @TempDir
    Path folder;

    private final Map<String, byte[]> served = new ConcurrentHashMap<>();
    private final List<String> asked = new CopyOnWriteArrayList<>();
    private volatile int statusOfOthers = 404;
    private volatile int missingBytes;
    private HttpServer server;
    private String prefix;
    private String login = "";
    private byte[] debugFile;

    @BeforeEach
    void start() throws IOException {
        Path program = Programs.build(folder, "work");
        prefix = "/buildid/" + Programs.buildId(program);
        new Recordings()
                .mmap(Recordings.USER, 7, 0, 0x10000, 0, program.toString(), Programs.buildId(program))
                .sample(Recordings.USER, 7, Programs.addressOf(program, "hidden"))
                .writeTo(folder.resolve("perf.data"));
        Run.in(folder, "sh", "-c", "objcopy --only-keep-debug work kept && strip work")
                .succeeded();
        debugFile = Files.readAllBytes(folder.resolve("kept"));
        server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    @AfterEach
    void stop() {
        if (server != null) {
            server.stop(0);
        }
    }

    @Test
    void missingFilesAreFetchedOnceAndOnlyWhenAskedFor() throws IOException {
        served.put(prefix + "/debuginfo", debugFile);
        served.put(prefix + "/executable", Files.readAllBytes(folder.resolve("work")));
        served.put(prefix + "/source" + folder.resolve("work.c"), Files.readAllBytes(folder.resolve("work.c")));
        assertThat(run(false, "report").out()).doesNotContain("hidden");
        assertThat(asked).isEmpty();

        assertThat(run(true, "report").out()).contains("hidden");
        assertThat(asked).containsExactly(prefix + "/debuginfo");
        Run.in(folder, "rm", "work", "work.c").succeeded();
        assertThat(run(true, "archive", "-o", "a.pug").lines())
                .filteredOn(line -> line.endsWith("(from debuginfod)"))
                .hasSize(3);
        assertThat(asked).containsExactlyInAnyOrderElementsOf(served.keySet());
        assertThat(Pugmark.run("annotate", "hidden", "-i", folder.resolve("a.pug"))
                        .out())
                .contains("static void hidden", "ret");
    }

    @Test
    void wrongAnswersAreNotUsedAndMissesAreRemembered() throws IOException {
        statusOfOthers = 500;
        assertThat(run(true, "report").err()).contains("is not asked again in this run: it answered with status 500");

        served.put(prefix + "/debuginfo", debugFile);
        missingBytes = 100;
        Run cut = run(true, "report");
        assertThat(cut.err()).contains("is not asked again");
        assertThat(cut.out()).doesNotContain("hidden");

        missingBytes = 0;
        served.put(prefix + "/debuginfo", Files.readAllBytes(Programs.build(folder, "other", "-O0")));
        Run wrong = run(true, "report");
        assertThat(wrong.err()).contains("is not an ELF file with that build id");
        assertThat(wrong.out()).doesNotContain("hidden");

        asked.clear();
        assertThat(run(true, "report").err()).contains("it is stripped", "debuginfod");
        assertThat(asked).isEmpty();
    }

    @Test
    void aPasswordStaysOutOfPages() {
        login = "ada:hunt^er2@";
        assertThat(run(true, "view", "-o", "-").out())
                .contains("is not asked again")
                .doesNotContain("er2@");
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            asked.add(exchange.getRequestURI().getPath());
            byte[] body = served.get(exchange.getRequestURI().getPath());
            exchange.sendResponseHeaders(body == null ? statusOfOthers : 200, body == null ? -1 : body.length);
            if (body != null) {
                exchange.getResponseBody().write(body, 0, body.length - missingBytes);
                exchange.getResponseBody().flush();
            }
        }
    }

    private Run run(boolean withServer, Object... words) {
        ProcessBuilder builder = new ProcessBuilder(Pugmark.command(words)).directory(folder.toFile());
        builder.command().addAll(List.of("-i", "perf.data"));
        builder.environment().put("PUGMARK_CACHE", folder.resolve("cache").toString());
        builder.environment().put("DEBUGINFOD_TIMEOUT", "5");

        if (withServer) {
            // Run empties the variable for every other test.
            builder.command()
                    .addAll(
                            0,
                            List.of(
                                    "env",
                                    "DEBUGINFOD_URLS=http://" + login + "127.0.0.1:"
                                            + server.getAddress().getPort() + "/"));
        }
        return Run.of(builder).succeeded();
    }
}
