package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that is made at run time: by JVMs, by node, and by a program that reuses one address. */
class JitTest {
    private static final Path SOURCES = Prerequisites.root().resolve("pugmark-cli/src/test/resources/jit");
    private static final String OWN_JAVA = System.getProperty("java.home") + "/bin/java";
    private static final String NO_INLINING = " -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Hot::* ";

    /** Starts {@code $java} with {@code $flags} as the process {@code $jvm}, and waits until it runs, with no socket. */
    private static final String START_JVM = "set -m; $java $flags" + NO_INLINING
            + "-cp . Hot 60 1 >out & jvm=$!; trap 'kill -9 $jvm; rm -f /tmp/perf-$jvm.map /tmp/.java_pid$jvm' EXIT;"
            + " until grep -q started out; do sleep 0.1; done; rm -f /tmp/.java_pid$jvm; ";

    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "this is not an x86-64 machine");
        sandbox = new Sandbox(folder);
    }

    @Test
    void withoutStackCopiesARunningJvmIsAskedForItsMap() throws IOException {
        Run run = recordRunningJvm("-XX:+PreserveFramePointer");
        assertThat(run.err()).doesNotContain("did not write");
        assertThat(stacks("ip,sym"))
                .anyMatch(stack -> stack.startsWith("long Hot.hot(long) ") && stack.contains(" JavaMain "));
        assertThat(Files.readAllLines(folder.resolve("out"))).containsExactly("started null");
    }

    @ParameterizedTest
    @CsvSource({
        "-XX:+DisableAttachMechanism, DisableAttachMechanism",
        "-XX:+DisableAttachMechanism -XX:-UsePerfData, DisableAttachMechanism",
        "-Xrs, does not handle SIGQUIT"
    })
    void aJvmThatWouldMistakeTheSignalGetsNone(String flags, String reason) throws IOException {
        assertThat(recordRunningJvm(flags).err()).contains("did not write a map", reason);
        assertThat(Files.readAllLines(folder.resolve("out"))).containsExactly("started null");
    }

    @Test
    void aProgramThatOnlyLoadsTheJvmsLibraryGetsNoSignal() {
        Run run = sandbox.sh(
                "set -m; LD_PRELOAD=" + System.getProperty("java.home") + "/lib/server/libjvm.so sleep 60 & other=$!;"
                        + " pugmark record -N -p $other sleep 0.2; grep -q libjvm /proc/$other/maps && kill $other");
        assertThat(run.succeeded().err()).doesNotContain("JVM");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--perf-basic-prof", "--perf-prof"})
    void nodesFilesAreKeptInTheRecording(String flag) {
        sandbox.sh("pugmark record -N -k mono --call-graph auto sh -c 'echo $$ >pid; exec " + Prerequisites.tool("node")
                        + " " + flag + " " + SOURCES.resolve("hot.js")
                        + "' && rm -f /tmp/perf-$(cat pid).map jit-*.dump")
                .succeeded();
        assertThat(stacks("ip,sym,unwind")).anyMatch(stack -> stack.matches("\\S*hotScript.* node::Start.*end: root"));
    }

    @Test
    void aReusedAddressIsNamedByTime() {
        buildReuse();
        sandbox.sh("pugmark record -N -k mono --call-graph auto ./reuse dump && rm jit-*.dump")
                .succeeded();
        List<String> names = stacks("ip,sym").stream()
                .filter(stack -> stack.matches("(former|latter) main .*"))
                .map(stack -> stack.substring(0, 6))
                .toList();
        assertThat(names).contains("former", "latter").isSorted();
        assertThat(script("ip,sym,srcline").out())
                .containsPattern("former\\s+toy:1\n")
                .containsPattern("latter\\s+toy:2\n");

        sandbox.sh("pugmark record -N ./reuse dump").succeeded();
        Run withoutClock = script("ip,sym");
        assertThat(withoutClock.out()).contains("former | latter").doesNotContainPattern("\\p{XDigit} latter");
        assertThat(withoutClock.err()).contains("Record with -k mono");
    }

    @ParameterizedTest
    @CsvSource({"now, true", "1 hour ago, false"})
    void theMapOfAnEarlierProcessIsNotUsed(String age, boolean isUsed) {
        buildReuse();
        Run run = sandbox.sh(
                        "pugmark record -N sh -c 'echo $$ >pid; echo 70000000 100 mapped_name >/tmp/perf-$$.map; touch -d \""
                                + age
                                + "\" /tmp/perf-$$.map; exec ./reuse'; pugmark script -F ip,sym; rm /tmp/perf-$(cat pid).map")
                .succeeded();
        assertThat(run.out().contains("mapped_name")).isEqualTo(isUsed);
        assertThat(run.err().contains("left by an earlier process")).isEqualTo(!isUsed);
    }

    private Run recordRunningJvm(String flags) {
        compileHot();
        return sandbox.sh("java=" + OWN_JAVA + " flags='" + flags + "'; " + START_JVM
                        + "pugmark record -N -F 500 -g -p $jvm sleep 0.5 && kill -0 $jvm")
                .succeeded();
    }

    private void compileHot() {
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "--release",
                                "17",
                                "-d",
                                folder.toString(),
                                SOURCES.resolve("Hot.java").toString()))
                .isZero();
    }

    private void buildReuse() {
        Run.in(folder, Prerequisites.tool("gcc"), "-w", "-o", "reuse", SOURCES.resolve("reuse.c"))
                .succeeded();
    }

    private Run script(String fields) {
        return Pugmark.run("script", "-i", folder.resolve("perf.data"), "--no-inline", "-F", fields)
                .succeeded();
    }

    private List<String> stacks(String fields) {
        return CallGraphTest.stacks(script(fields));
    }
}
