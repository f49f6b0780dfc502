package dev.pugmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the source of all modules to docs/architecture.md. */
class ArchitectureTest {
    /** From the bottom up. A package, with those inside it, may use only the ones before it. */
    private static final List<String> ORDER = List.of("""
            PugmarkException base.text base.finding base.bytes
            binary.elf binary.arch binary.isa binary.demangle binary.dwarf binary.cfi binary.sframe binary.exidx binary.go binary.symbols binary.jit
            recording.archive recording.records recording.perfdata recording.tracepoint
            machine.identity machine.image machine.state
            stack.code stack.unwind stack.frame
            trace.flow trace.calls trace.samples trace.pt trace.etm trace.coresight trace.spe trace.patch trace.kernel
            trace.source pass api
            analysis.profile analysis.branches analysis.report analysis.disassembly analysis.annotate analysis.coverage analysis.diff analysis.sched analysis.waits
            export sql spark linux counters linux.doctor jmh cli dist bench""".split("\\s+", -1));

    private static final Pattern USE = Pattern.compile("dev\\.pugmark\\.([a-z.]*[A-Z]\\w*)");

    /** By the name of its class, without {@code dev.pugmark}. */
    private static final Map<String, String> SOURCES = readSources();

    @Test
    void packagesImportOnlyDownward() {
        assertThat(SOURCES).hasSizeGreaterThan(500);
        List<String> upward = new ArrayList<>();
        SOURCES.forEach((name, text) -> USE.matcher(text.replaceAll("(?s)/\\*.*?\\*/", ""))
                .results()
                .filter(use -> layerOf(use.group(1)) > layerOf(name))
                .forEach(use -> upward.add(name + " uses " + use.group(1))));
        assertThat(upward).isEmpty();
    }

    @Test
    void ofTheReadersOnlyThePassStartsThreads() {
        assertThat(filesWith("Thread\\.of|new Thread\\(|Executors\\.|Executor\\("))
                .filteredOn(name -> layerOf(name) < ORDER.indexOf("export"))
                .containsExactly("pass.OrderedPool");
    }

    @Test
    void onePlaceBuildsAMachineItsImagesAndTheFramesOfInlinedCode() {
        assertThat(filesWith("new Machine\\(")).containsExactly("pass.Pass");
        assertThat(filesWith("new Images\\(")).containsExactly("machine.image.Images", "pass.OpenRecording");
        assertThat(filesWith("new (Frame\\.)?Inlined\\(")).containsExactly("stack.frame.Frame");
    }

    private static List<String> filesWith(String regex) {
        Pattern pattern = Pattern.compile(regex);
        return SOURCES.keySet().stream()
                .filter(name -> pattern.matcher(SOURCES.get(name)).find())
                .toList();
    }

    private static int layerOf(String name) {
        return IntStream.range(0, ORDER.size())
                .filter(layer -> (name + ".").startsWith(ORDER.get(layer) + "."))
                .max()
                .orElseThrow(() -> new AssertionError(name + " is in no layer"));
    }

    private static Map<String, String> readSources() {
        Pattern source = Pattern.compile("pugmark-(?!testkit)\\w+/src/main/java/dev/pugmark/([a-z/]*[A-Z]\\w*)\\.java");
        Map<String, String> sources = new TreeMap<>();
        try (Stream<Path> modules = Files.list(Prerequisites.root())) {
            for (Path folder : modules.map(module -> module.resolve("src/main/java"))
                    .filter(Files::isDirectory)
                    .toList()) {
                try (Stream<Path> files = Files.walk(folder)) {
                    for (Path file : files.toList()) {
                        Matcher name = source.matcher(
                                Prerequisites.root().relativize(file).toString());
                        if (name.matches()) {
                            sources.put(name.group(1).replace('/', '.'), Files.readString(file));
                        }
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return sources;
    }
}
