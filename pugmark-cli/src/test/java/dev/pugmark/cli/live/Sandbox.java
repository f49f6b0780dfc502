package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.open.Diagnosis;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A folder with the test program, where Pugmark runs in a JVM of its own with a cache of its own. */
record Sandbox(Path folder) {
    private static Path program;

    Sandbox {
        Prerequisites.require(
                System.getProperty("os.name").equals("Linux")
                        && Diagnosis.probe(Kernel.real(), EventSpec.dummy(), Target.CALLER) == 0,
                "perf_event_open is not allowed here");
        try {
            Files.copy(program(), folder.resolve("workload"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static synchronized Path program() {
        if (program == null) {
            Path module = Prerequisites.root().resolve("pugmark-cli");
            // Another JVM may be running these tests too.
            String built = "target/workload-" + ProcessHandle.current().pid();
            module.resolve(built).toFile().deleteOnExit();
            Run.in(
                            module,
                            Prerequisites.tool("gcc"),
                            "-O1",
                            "-g",
                            "-fno-omit-frame-pointer",
                            "-pthread",
                            "-Wl,--build-id",
                            "-o",
                            built,
                            "src/test/resources/dev/pugmark/cli/live/workload.c")
                    .succeeded();
            program = module.resolve(built);
        }
        return program;
    }

    static List<String> bothPerfs() {
        return List.of(Prerequisites.tool("perf"), Prerequisites.newPerf());
    }

    static void requirePrivileges() {
        Prerequisites.require(Permissions.current().privileged(), "this needs CAP_PERFMON");
    }

    /** A shell script in which {@code pugmark} runs Pugmark, and {@code "$@"} is that command line. */
    ProcessBuilder script(String script) {
        List<String> words = new ArrayList<>(
                List.of("bash", "-c", "command=(\"$@\"); pugmark() { \"${command[@]}\" \"$@\"; }; " + script, "test"));
        words.addAll(QuickStart.command());
        ProcessBuilder builder = new ProcessBuilder(words).directory(folder.toFile());
        builder.environment().put("PUGMARK_CACHE", folder.resolve("cache").toString());
        return builder;
    }

    Run sh(String script) {
        return Run.of(script(script));
    }

    /** The lines of {@code perf script} with these fields, without surrounding space. */
    List<String> samples(String perf, String fields) {
        return Run.in(folder, perf, "script", "-i", "perf.data", "-G", "-F", fields).lines().stream()
                .map(String::strip)
                .toList();
    }

    static long containing(List<String> lines, String text) {
        return lines.stream().filter(line -> line.contains(text)).count();
    }

    static long samplesWritten(Run record) {
        Matcher count = Pattern.compile("wrote (\\d+) samples")
                .matcher(record.succeeded().err());
        assertThat(count.find()).as(record.err()).isTrue();
        return Long.parseLong(count.group(1));
    }
}
