package dev.pugmark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.pugmark.cli.Programs;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
    private String urls;
    private final Map<String, String> variables = new HashMap<>();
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
        urls = "http://" + address() + "/";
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
        assertThat(run(true, "report", "-v").err()).contains("it is stripped", "debuginfod");
        assertThat(asked).isEmpty();
    }

    @Test
    void aPasswordStaysOutOfPages() {
        urls = "http://ada:hunt^er2@" + address();
        assertThat(run(true, "view", "-o", "-").out())
                .contains("is not asked again")
                .doesNotContain("er2@");
    }

    @Test
    void fedorasPolicyWordsAreNoServers() {
        served.put(prefix + "/debuginfo", debugFile);
        urls = "ima:enforcing " + urls + " ima:ignore";
        Run run = run(true, "report");
        assertThat(run.out()).contains("hidden");
        assertThat(run.err()).contains("IMA signatures").doesNotContain("not asked again");
    }

    @Test
    void aFolderIsAServerWhoseMissesAreNotRemembered() throws IOException {
        Path entry = Files.createDirectories(folder.resolve("my files" + prefix));
        urls = folder.resolve("my files").toUri().toString();
        assertThat(run(true, "report").err()).contains("it is stripped").doesNotContain("not asked again");
        Files.write(entry.resolve("debuginfo"), debugFile);
        assertThat(run(true, "report").out()).contains("hidden");
    }

    /** The proxy asks for a password, and then refuses; so only a direct connection gets the file. */
    @ParameterizedTest
    @CsvSource({"http, GET http://", "https, 'CONNECT '"})
    void aProxyIsAskedWithItsPasswordUnlessTheHostIsExempt(String scheme, String request) throws IOException {
        served.put(prefix + "/debuginfo", debugFile);
        List<String> heard = new CopyOnWriteArrayList<>();
        try (ServerSocket proxy = new ServerSocket(0, 5, InetAddress.ofLiteral("127.0.0.1"))) {
            Thread.ofVirtual().start(() -> refuseAll(proxy, heard));
            urls = scheme + "://" + address();
            variables.put(scheme + "_proxy", "http://ada:s%40cret@127.0.0.1:" + proxy.getLocalPort());
            assertThat(run(true, "report").err()).contains("502", "proxy").doesNotContain("cret");
            assertThat(heard)
                    .anyMatch(line -> line.startsWith(request + address()))
                    .anyMatch(line -> line.endsWith(": Basic YWRhOnNAY3JldA=="));
            assertThat(asked).isEmpty();

            urls = "http://" + address();
            variables.put("no_proxy", "127.0.0.0/8");
            assertThat(run(true, "report").out()).contains("hidden");
        }
    }

    @Test
    void aFileComesThroughAProxy() throws IOException {
        // The server takes a proxy's form of request too. The host behind it is a server that has nothing to say.
        served.put(prefix + "/debuginfo", debugFile);
        try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.ofLiteral("127.0.0.1"))) {
            urls = "http://127.0.0.1:" + silent.getLocalPort();
            variables.put("http_proxy", address());
            assertThat(run(true, "report").out()).contains("hidden");
        }
    }

    private static void refuseAll(ServerSocket proxy, List<String> heard) {
        while (!proxy.isClosed()) {
            try (Socket client = proxy.accept()) {
                List<String> lines = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))
                        .lines()
                        .takeWhile(line -> !line.isEmpty())
                        .toList();
                heard.addAll(lines);
                String status = lines.stream().anyMatch(line -> line.matches("(?i)proxy-authorization.*"))
                        ? "502 No"
                        : "407 Who\r\nProxy-Authenticate: Basic realm=\"test\"";
                client.getOutputStream()
                        .write(("HTTP/1.1 " + status + "\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
                                .getBytes(UTF_8));
            } catch (IOException closed) {
                return;
            }
        }
    }

    private String address() {
        return "127.0.0.1:" + server.getAddress().getPort();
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
        builder.environment()
                .keySet()
                .removeIf(name -> name.toLowerCase(Locale.ROOT).endsWith("_proxy"));
        builder.environment().putAll(variables);

        if (withServer) {
            // Run empties the variable for every other test.
            builder.command().addAll(0, List.of("env", "DEBUGINFOD_URLS=" + urls));
        }
        return Run.of(builder).succeeded();
    }
}
