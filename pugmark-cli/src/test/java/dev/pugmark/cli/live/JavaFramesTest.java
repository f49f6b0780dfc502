package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Java frames that are read from outside a JVM, judged by programs whose stacks are known. */
class JavaFramesTest {
    private static final Path SOURCES = Prerequisites.root().resolve("pugmark-cli/src/test/resources/jit");
    private static final String WORK = "Planted$1.run();Planted.work(double, int);";
    private static final String RECORD = "pugmark record -N -F 1000 --call-graph auto ";
    private static final String DEEP = "Planted.deep(int, long);";
    private static final String PLAIN = "Planted.plain(long)";

    /** A line of the folded export. */
    private record Stack(String frames, long count) {}

    @TempDir
    Path folder;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        sandbox = new Sandbox(folder);
    }

    @ParameterizedTest
    @CsvSource({"17, G1", "21, Z", "25, G1"})
    void profileGivesWholeStacksOfEveryKindOfMethod(int version, String collector) throws IOException {
        compile("Planted", 17);
        Run run = sandbox.sh(
                        "JAVA_TOOL_OPTIONS=-Down=kept pugmark profile -- sh -c 'echo $$ >pid; exec " + java(version)
                                + " -XX:+Use" + collector + "GC Planted 2 300' && test ! -e /tmp/perf-$(cat pid).map")
                .succeeded();
        assertThat(run.out()).contains("started kept", PLAIN);
        assertThat(run.err()).doesNotContain("runs without");
        List<Stack> stacks = stacksOf("planted");
        assertPlanted(stacks, 300);
        assertThat(share(stacks, frames -> frames.endsWith(WORK + "Planted.inlining(long);Planted.leaf(long)")))
                .isGreaterThan(0.03);
        assertThat(script("ip,sym,srcline").out())
                .containsPattern("Planted.plain\\(long\\).*\\s+Planted.java:" + lineOf("x = x * 636") + "\\b")
                .containsPattern("Planted.work\\(double, int\\).*\\s+Planted.java:" + lineOf("+= huge") + "\\b");
        assertThat(script("ip,sym,unwind").out())
                .containsPattern("Planted.huge\\(long\\).*\\(interpreted\\)")
                .containsPattern("Planted.leaf\\(long\\).*\\(inlined\\)");
        assertThat(script("ip,sym", "--no-inline").out()).doesNotContain("(inlined)");
        assertThat(Pugmark.run("annotate", "-i", folder.resolve("perf.data"), "Planted.huge")
                        .succeeded()
                        .out())
                .containsPattern("Planted.java:" + lineOf("x * 31") + "\\b.*\\n.*%.* interpreted");
        for (String perf : Sandbox.bothPerfs()) {
            assertThat(sandbox.samples(perf, "tid")).hasSameSizeAs(CallGraphTest.stacks(script("ip")));
        }
    }

    @Test
    void aRunningJvmIsReadWithoutFlagsSignalsOrFiles() {
        Run run = sandbox.sh(start(25, "Planted 60 300") + "pugmark profile -p $jvm sleep 1.5 && kill -0 $jvm"
                        + " && test ! -e /tmp/perf-$jvm.map -a ! -e /tmp/.java_pid$jvm")
                .succeeded();
        assertThat(run.err()).contains("runs without -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
        assertPlanted(stacksOf("planted"), 300);
    }

    @Test
    void namesSurviveAKilledJvmAndAPipe() {
        sandbox.sh(
                        start(17, "Planted 60 30")
                                + "pugmark record -F 1000 --call-graph auto -p $jvm -o - -- sh -c \"sleep 1.5; kill -9 $jvm\" >perf.data")
                .succeeded();
        assertPlanted(stacksOf("planted"), 30);
    }

    @Test
    void aStackThatIsDeeperThanTheCopyIsFinishedFromMemoryAndMarked() {
        sandbox.sh(start(25, "Planted 60 300") + "pugmark record -F 500 --call-graph auto,4096 -p $jvm sleep 1.5")
                .succeeded();
        assertThat(share(stacksOf("planted"), frames -> frames.endsWith(WORK + DEEP.repeat(300) + PLAIN)))
                .isGreaterThan(0.01);
        assertThat(CallGraphTest.stacks(script("ip,sym,unwind")))
                .filteredOn(stack -> stack.split("Planted.deep", -1).length > 300)
                .allMatch(stack -> stack.contains("[inferred]"));
    }

    @ParameterizedTest
    @ValueSource(ints = {17, 25})
    void noSampleNamesAClassThatTookAnUnloadedOnesPlace(int version) {
        compile("Churn", 17);
        sandbox.sh(start(version, "-XX:+UsePerfData -Xmx32m -XX:ReservedCodeCacheSize=8m Churn 60") + RECORD
                        + "-p $jvm sleep 4")
                .succeeded();
        long named = 0;
        for (Stack stack : stacksOf("Gen")) {
            Matcher method = Pattern.compile("Churn\\$(Gen\\d+)").matcher(stack.frames);
            while (method.find()) {
                assertThat(stack.frames).startsWith(method.group(1));
                named += stack.count;
            }
        }
        assertThat(named).isPositive();
    }

    @ParameterizedTest
    @ValueSource(ints = {21, 25})
    void aVirtualThreadStandsUnderAMarkerAndNotUnderItsCarrier(int version) {
        compile("Virtual", 21);
        sandbox.sh(start(version, "Virtual") + RECORD + "-p $jvm sleep 1.5").succeeded();
        List<Stack> stacks = stacksOf("");
        assertThat(stacks)
                .filteredOn(stack -> stack.frames.contains("Virtual.spin"))
                .anyMatch(
                        stack -> stack.frames.matches("[^;]*;\\[virtual thread];.*Virtual.fresh\\(\\);Virtual.spin.*"))
                .anyMatch(stack ->
                        stack.frames.matches(".*;\\[virtual thread];.*Virtual.resumed\\(int\\);Virtual.spin.*"))
                .noneMatch(stack -> stack.frames.contains("ForkJoinWorkerThread.run"));
    }

    @Test
    void aJvmThatMayNotBeReadHasItsStacksEndAtJavaAndTheRightIsNamed() {
        Prerequisites.require(System.getProperty("user.name").equals("root"), "this needs root, to be two users");
        String setpriv = Prerequisites.tool("setpriv");
        // Root without CAP_SYS_PTRACE may sample another user's JVM, but not read it.
        sandbox.sh("chmod 755 .; " + start(25, "Planted 60 3").replace(java(25), setpriv + " --reuid=65534 " + java(25))
                        + setpriv + " --bounding-set=-sys_ptrace \"$@\" record -N --call-graph auto -p $jvm sleep 0.5")
                .succeeded();
        assertThat(script("ip,sym").err()).contains("cannot be read", "CAP_SYS_PTRACE", "-XX:+PreserveFramePointer");
        assertThat(share(stacksOf("planted"), frames -> frames.contains("[incomplete: runtime not read]")))
                .isGreaterThan(0.9);
    }

    /** Only start-up, compilation and the last moments are elsewhere. */
    private static void assertPlanted(List<Stack> stacks, int depth) {
        List<Predicate<String>> planted = List.of(
                frames -> frames.contains(WORK + PLAIN),
                frames -> frames.contains(WORK + "Planted.inlining(long)"),
                frames -> frames.contains(WORK + "Planted.huge(long)"),
                frames -> frames.contains(WORK + DEEP.repeat(depth) + PLAIN),
                frames -> frames.matches(
                        ".*work\\(double, int\\);Planted\\$\\$Lambda[^;]*;Planted.lambda[^;]*;Planted.plain.*"));
        double sum = 0;
        for (Predicate<String> cause : planted) {
            double share = share(stacks, cause.and(frames -> frames.matches("planted;[^;]*clone3?;start_thread;.*")));
            assertThat(share).isGreaterThan(0.02);
            sum += share;
        }
        assertThat(sum).isGreaterThan(0.9);
    }

    private static double share(List<Stack> stacks, Predicate<String> test) {
        return (double) stacks.stream()
                        .filter(stack -> test.test(stack.frames))
                        .mapToLong(Stack::count)
                        .sum()
                / stacks.stream().mapToLong(Stack::count).sum();
    }

    private List<Stack> stacksOf(String thread) {
        return folded("perf.data", thread);
    }

    private List<Stack> folded(String file, String thread) {
        return Pugmark.run("export", "--format", "folded", "-i", folder.resolve(file), "-o", "-")
                .succeeded()
                .lines()
                .stream()
                .filter(line -> line.startsWith(thread))
                .map(line -> new Stack(
                        line.substring(0, line.lastIndexOf(' ')),
                        Long.parseLong(line.substring(line.lastIndexOf(' ') + 1))))
                .toList();
    }

    private Run script(String fields, String... more) {
        return Pugmark.run(Stream.concat(
                                Stream.of("script", "-i", folder.resolve("perf.data"), "-F", fields), Stream.of(more))
                        .toArray())
                .succeeded();
    }

    /** Starts a program as the process {@code $jvm}, and waits until it runs. */
    private String start(int version, String program) {
        compile("Planted", 17);
        return java(version) + " -XX:-UsePerfData " + program
                + " >out & jvm=$!; trap 'kill $jvm 2>/dev/null || true' EXIT;"
                + " until grep -q started out; do sleep 0.1; done; ";
    }

    private static String java(int version) {
        return switch (version) {
            case 17 ->
                Prerequisites.installed("/usr/lib/jvm/java-17-openjdk-amd64/bin/java", "openjdk-17-dbg")
                        .toString();
            case 21 -> Prerequisites.cachedTool("pugmark-oracles/openjdk-21/lib/jvm/bin/java");
            default -> System.getProperty("java.home") + "/bin/java";
        };
    }

    private static int lineOf(String text) throws IOException {
        List<String> lines = Files.readAllLines(SOURCES.resolve("Planted.java"));
        return 1
                + lines.indexOf(lines.stream()
                        .filter(line -> line.contains(text))
                        .findFirst()
                        .orElseThrow());
    }

    private void compile(String program, int release) {
        String source = SOURCES.resolve(program + ".java").toString();
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "--release", "" + release, "-d", folder.toString(), source))
                .isZero();
    }
}
