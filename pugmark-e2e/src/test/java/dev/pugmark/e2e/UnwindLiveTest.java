package dev.pugmark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the corpus lacks: programs that are built here, recorded by perf and unwound by us. */
class UnwindLiveTest {
    private static final Set<String> OWN_NAMES =
            Set.of("main", "spin", "realigned", "in_child", "in_kernel", "call_plugin", "plugin_entry", "deep");

    @TempDir
    Path folder;

    @BeforeEach
    void needsAnX86Host() {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "this is not an x86-64 machine");
    }

    @ParameterizedTest
    @CsvSource({
        "gcc -O2 -g -fno-asynchronous-unwind-tables, cfi",
        "gcc -O2 -fuse-ld=gold, cfi",
        "gcc -O2 -fuse-ld=gold -no-pie, cfi",
        "gcc -O2 -fuse-ld=lld, cfi",
        "clang -Dnoipa=noinline -O2 -fuse-ld=lld -no-pie, cfi",
        "gcc -O2 -fuse-ld=mold, cfi",
        "gcc -O2 -static, cfi",
        "clang -Dnoipa=noinline -O2 -fno-asynchronous-unwind-tables, 'cfi,code'",
        "gcc -O1 -foptimize-sibling-calls -fno-omit-frame-pointer -fno-asynchronous-unwind-tables, 'cfi,code,fp'"
    })
    void stacksAreLegalWhateverBuiltTheProgram(String compiler, String methods) throws IOException {
        buildChains(compiler);
        assertLegal(methods);
    }

    @Test
    void debugFrameIsFoundInASeparateFile() throws IOException {
        buildChains("gcc -O2 -g -fno-asynchronous-unwind-tables");
        shell(
                "objcopy --only-keep-debug program program.debug && objcopy -g --add-gnu-debuglink=program.debug program");
        assertLegal("cfi");
    }

    @Test
    void followsDlopenForkAndSystemCalls() {
        buildOwn("gcc -O2");
        List<ScriptStacks.Sample> samples = ScriptStacks.of(record("dwarf,16384", "./program"), "--unwind", "cfi");
        assertThat(samples.stream().map(sample -> sample.folded(OWN_NAMES)))
                .contains(
                        "main;call_plugin;plugin_entry;spin",
                        "main;in_child;spin",
                        "main;in_kernel",
                        "main;realigned;spin");
    }

    @Test
    void kernelFramesFollowTheWholeUserStack() {
        buildOwn("gcc -O2");
        String text = Pugmark.run(
                        "script", "-i", record("dwarf", "./program"), "--no-inline", "-F", "ip,sym,dso,unwind")
                .succeeded()
                .out();
        List<String> inRead = Stream.of(text.split("\n\n", -1))
                .filter(sample -> sample.contains(" in_kernel ") && sample.contains("sys_read "))
                .toList();
        assertThat(inRead).isNotEmpty().allSatisfy(sample -> {
            List<String> frames = sample.strip().lines().toList();
            int user = (int) frames.stream()
                    .filter(line -> line.contains("[kernel.kallsyms]"))
                    .count();
            assertThat(frames.subList(1, user)).isNotEmpty().allMatch(line -> line.endsWith(") [kernel]"));
            assertThat(frames.get(user)).contains("read", "libc.so").endsWith("[sample]");
            assertThat(frames.get(user + 1)).contains(" in_kernel ").endsWith("[cfi]");
            assertThat(frames.get(frames.size() - 2)).contains(" _start ");
            assertThat(frames.getLast()).endsWith("# end: root");
        });
    }

    @Test
    void aStackDeeperThanTheCopyIsCutAndSaysSo() {
        buildOwn("gcc -O2");
        Path recording = record("dwarf,1024", "./program");
        assertThat(ScriptStacks.of(recording).stream()
                        .map(sample -> sample.folded(OWN_NAMES))
                        .filter(stack -> stack.endsWith("deep;spin")))
                .isNotEmpty()
                .allMatch(stack -> stack.matches("(deep;){2,8}spin"));
        assertThat(Pugmark.run("script", "-i", recording, "-F", "+unwind")
                        .succeeded()
                        .out())
                .contains(StackEnd.STACK_COPY_TOO_SHORT.label());
    }

    @Test
    void flexibleSFrameEntriesUnwindARealignedFrame() throws IOException {
        Path tools = Files.createDirectory(folder.resolve("tools"));
        for (String tool : List.of("as", "ld")) {
            String name = "pugmark-oracles/binutils-2.46.1/bin/x86_64-conda-linux-gnu-" + tool;
            Path script = Files.writeString(
                    tools.resolve(tool), "#!/bin/sh\nexec '" + Prerequisites.cachedTool(name) + "' \"$@\"\n");
            assertThat(script.toFile().setExecutable(true)).isTrue();
        }
        buildOwn("gcc -O2 -Btools/ -fno-use-linker-plugin -Wa,--gsframe");
        assertThat(Pugmark.run("unwind-info", folder.resolve("program")).out().split("\\.eh_frame:", 2)[0])
                .contains("cfa=[rbp-");
        assertThat(ScriptStacks.of(record("dwarf", "./program"), "--unwind", "sframe").stream()
                        .map(sample -> sample.folded(OWN_NAMES))
                        .filter(stack -> stack.contains("realigned")))
                .isNotEmpty()
                .allMatch(stack -> stack.startsWith("main;realigned"));
    }

    private void assertLegal(String methods) throws IOException {
        List<String> legal = ScriptStacks.legalStacks();
        Set<String> kept = ScriptStacks.namesIn(legal);
        List<String> stacks = ScriptStacks.of(record("dwarf", "./program", "3000000"), "--unwind", methods).stream()
                .map(sample -> sample.folded(kept))
                .filter(stack -> !stack.isEmpty())
                .toList();
        assertThat(stacks).hasSizeGreaterThan(20).isSubsetOf(legal).anyMatch(stack -> stack.contains("on_fault"));
    }

    private void buildChains(String compiler) {
        Path sources = Prerequisites.corpus("unwind/src");
        Prerequisites.tool(compiler.split(" ", 2)[0]);
        shell(compiler + " -w -pthread -o program \"$0\"/chains.c \"$0\"/libchains.c", sources);
    }

    private void buildOwn(String compiler) {
        Path source = Prerequisites.root().resolve("pugmark-core/src/test/resources/unwind/workload.c");
        Prerequisites.tool("gcc");
        shell("gcc -O2 -DPLUGIN -shared -fPIC -o plugin.so \"$0\" && " + compiler + " -o program \"$0\"", source);
    }

    private void shell(String script, Object... args) {
        Run.in(
                        folder,
                        Stream.concat(Stream.of("sh", "-c", script), Stream.of(args))
                                .toArray())
                .succeeded();
    }

    private Path record(String callGraph, String... command) {
        Stream<String> perf = Stream.of(
                Prerequisites.tool("perf"),
                "record",
                "-N",
                "--no-bpf-event",
                "-e",
                "cpu-clock",
                "-F",
                "2000",
                "--call-graph",
                callGraph,
                "-o",
                "perf.data",
                "--");
        Run run = Run.in(folder, Stream.concat(perf, Stream.of(command)).toArray());
        Prerequisites.require(run.status() == 0, "perf cannot record here: " + run.err());
        return folder.resolve("perf.data");
    }
}
