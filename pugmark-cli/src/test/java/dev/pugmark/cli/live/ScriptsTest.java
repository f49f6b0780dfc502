package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that a runtime makes, from its switch to the stacks. */
class ScriptsTest {
    private static final String FOLD = "; pugmark export --format folded -o -";
    /** Forks, since the child runs on its parent's trampolines but writes a map of its own. */
    private static final String PYTHON = """
            import os, time
            def spin():
                end = time.process_time() + 0.2
                while time.process_time() < end: sum(i for i in range(1000))
            def key(depth): return key(depth - 1) if depth else spin()
            def child(): spin(); os._exit(0)
            def main():
                pid = os.fork() or child()
                sorted([20], key=key)
                os.wait()
                open('ids', 'w').write(f'{pid} {os.getpid()}')
            main()
            """;

    private static final String NODE = """
            function spin() { for (let end = process.cpuUsage().user + 3e5; process.cpuUsage().user < end; ) for (let i = 0; i < 1e5; i++); }
            function once() { spin(); }
            function main() { [1].forEach(once); }
            main();
            require('fs').writeFileSync('ids', `${process.pid}`);
            console.error('saw', require('fs').readdirSync('.').join(), 'with', process.env.NODE_OPTIONS);
            """;

    @TempDir
    Path folder;

    @Test
    void pythonsFunctionsAreInWholeStacksAndItsMapsAreRemoved() throws IOException {
        Run run = run("pugmark profile -- sh -c '" + python() + " a.py; exit 3' >table" + FOLD);
        assertWhole(
                run, "py::spin", ".*;_start;.*py::<module>.*py::main.*(builtin_sorted.*py::key|py::child).*py::spin.*");
        assertThat(run.out()).contains("py::child", "py::key");
        assertThat(Files.readString(folder.resolve("table")))
                .containsPattern("Script function.*\n.*py::spin")
                .doesNotContain("not its");
        assertThat(run.err()).contains("--no-runtime-options: Python");
        assertThat(mapsLeft()).isZero();
    }

    @Test
    void aPythonStackDeeperThanItsCopyIsFinishedFromMemory() throws IOException {
        // It stays there until the recorder has surely looked.
        String script =
                "def deep(n): return deep(n - 1) if n else sum(i for i in iter(int, 1))\ndef main(): deep(300)\nmain()";
        Files.writeString(folder.resolve("deep.py"), script);
        Run run = run(
                python() + " -X perf deep.py & pid=$!; until grep -qs genexpr /tmp/perf-$pid.map; do sleep 0.05; done;"
                        + " pugmark record -N -F 999 -e cpu-clock:u --call-graph auto -p $pid sleep 1; kill $pid; rm /tmp/perf-$pid.map"
                        + FOLD);
        assertWhole(run, "py::deep", ".*;_start;.*py::main.*");
    }

    @Test
    void aMapThatTheUserAskedForStays() throws IOException {
        run("pugmark profile -- " + python() + " -X perf a.py");
        assertThat(mapsLeft()).isEqualTo(2);
    }

    @Test
    void oneFlagLeavesTheEnvironmentAloneAndOneLineSaysWhatIsLost() throws IOException {
        Run run = run("pugmark profile --no-runtime-options -- sh -c 'env >seen; " + python() + " a.py'");
        assertThat(Files.readString(folder.resolve("seen")))
                .doesNotContain("PYTHONPERFSUPPORT", "perf-basic-prof", "PerfMapEnabled", "DebugNonSafepoints");
        assertThat(run.out().replaceAll("\\s+", " ")).containsOnlyOnce("Python 3.12 or later");
    }

    @Test
    void nodesInterpretedFunctionsAreInWholeStacksAndItsFilesAreRemoved() throws IOException {
        Run run = run(
                "NODE_OPTIONS=--no-warnings pugmark profile -- " + Prerequisites.tool("node") + " a.js >table" + FOLD);
        assertWhole(run, "spin /", ".*;_start;.*~main /.*Builtins?.ArrayForEach.*~once /.*spin /.*");
        assertThat(run.err()).contains("with --no-warnings ").doesNotContain("isolate-");
        assertThat(mapsLeft()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"dump", "memfd", "deleted", "large"})
    void generatedCodeIsPassedWhileRecording(String kind) throws IOException {
        Path source = Prerequisites.root().resolve("pugmark-cli/src/test/resources/jit/made.c");
        Run.in(folder, Prerequisites.tool("gcc"), "-O1", "-w", source.toString(), "-o", "made")
                .succeeded();
        Run run = run("pugmark record -N -k mono -F 999 -e cpu-clock:u --call-graph auto ./made " + kind
                + "; rm -f jit-*.dump $(cat map 2>/dev/null)" + FOLD);
        assertWhole(run, ";spin", "made;_start;.*;main;made;spin.*");
    }

    /** Of the samples with that frame, nearly all match. */
    private static void assertWhole(Run folded, String frame, String stack) {
        long all = 0;
        long right = 0;
        for (String line : folded.lines()) {
            long count = line.contains(frame) ? Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)) : 0;
            all += count;
            right += count > 0 && line.matches(stack) ? count : 0;
        }
        assertThat(all).as(folded.out()).isGreaterThan(30);
        assertThat(right).as(folded.out()).isGreaterThanOrEqualTo(all * 9 / 10);
    }

    private int mapsLeft() throws IOException {
        int left = 0;
        for (String id : Files.readString(folder.resolve("ids")).split(" ", -1)) {
            left += Files.deleteIfExists(Path.of("/tmp/perf-" + id + ".map")) ? 1 : 0;
        }
        return left;
    }

    private static String python() {
        return Prerequisites.cachedTool("pugmark-oracles/python-3.12/bin/python");
    }

    private Run run(String script) throws IOException {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "this is not an x86-64 machine");
        Files.writeString(folder.resolve("a.py"), PYTHON);
        Files.writeString(folder.resolve("a.js"), NODE);
        return new Sandbox(folder).sh(script).succeeded();
    }
}
