package dev.pugmark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.cli.Programs;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AnnotateTest {
    private static final Pattern INSTRUCTION =
            Pattern.compile(" *(?:[\\d.]+% +(\\d+)(?: +([\\d.]+%))?)? +([-,`|+>^v ]*?) +(\\p{XDigit}+):  (.*)");

    @TempDir
    Path folder;

    private record Line(long count, String taken, String arrows, String text) {}

    @Test
    void aSourceThatWasEditedSinceTheBuildIsShownOnlyOnRequest() throws IOException {
        Path source = Files.writeString(
                folder.resolve("p.c"), "int main() { for (volatile int i = 0; i < 50000000; i++); }\n");
        Run.in(folder, "gcc", "-g", "p.c", "-o", "p").succeeded();
        Path recording = Programs.recordWithPerf(folder, "perf.data", "./p");
        assertThat(Pugmark.run("annotate", "main", "-i", recording).out()).contains("volatile int i");

        Files.writeString(source, "void never_compiled() {}\n");
        Files.setLastModifiedTime(source, FileTime.from(Instant.now().plusSeconds(60)));
        Run edited = Pugmark.run("annotate", "main", "-i", recording).succeeded();
        assertThat(edited.out()).contains("p.c:1").doesNotContain("never_compiled");
        assertThat(edited.err()).contains("newer than the binary", "--source-dir");
        assertThat(Pugmark.run("annotate", "main", "-i", recording, "--source-dir", folder)
                        .out())
                .contains("never_compiled");
    }

    @Test
    void samplesEqualPerfsAndInstructionsEqualObjdumps() throws IOException {
        Path program = Programs.build(folder, "work", "-no-pie");
        Path recording = Programs.recordWithPerf(folder, "perf.data", "./work");
        Run run = Pugmark.run("annotate", "leaf", "-i", recording).succeeded();
        NavigableMap<Long, Line> lines = parse(run);
        assertThat(lines.keySet())
                .containsExactlyElementsOf(objdump("objdump", program, "leaf").keySet());
        Map<Long, Long> counts = Run.in(folder, "perf", "script", "-i", recording, "-F", "ip").lines().stream()
                .collect(Collectors.groupingBy(ip -> Long.parseUnsignedLong(ip.strip(), 16), Collectors.counting()));
        lines.forEach((address, line) -> assertThat(line.count()).isEqualTo(counts.getOrDefault(address, 0L)));
        assertThat(run.out()).contains("work.c:4 (inlined spin)  static inline void spin", "<hidden>");

        Set<Long> targets = new HashSet<>();
        lines.values().forEach(line -> {
            Matcher jump = Pattern.compile("j\\w+ 0x(\\w+) <\\+.*").matcher(line.text());
            if (jump.matches()) {
                targets.add(Long.parseLong(jump.group(1), 16));
                assertThat(line.arrows()).containsPattern("[,`+]");
            }
        });
        assertThat(lines.keySet())
                .filteredOn(address -> lines.get(address).arrows().endsWith(">"))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(targets);

        Run inlined =
                Pugmark.run("annotate", "spin", "-i", recording, "--no-source").succeeded();
        assertThat(inlined.out()).startsWith("# leaf in work").doesNotContain("static inline");
        assertThat(inlined.err()).contains("spin was inlined");
        Run absent = Pugmark.run("annotate", "lea", "-i", recording);
        assertThat(absent.status()).isEqualTo(1);
        assertThat(absent.err()).contains("no function named lea has samples of its own. Alike: leaf");

        // The unwind table still says where a function is.
        Run.in(folder, "strip", "work").succeeded();
        assertThat(parse(Pugmark.run(
                                "annotate", "[work+0x" + Long.toHexString(lines.firstKey()) + "]", "-i", recording))
                        .keySet())
                .isEqualTo(lines.keySet());
    }

    @ParameterizedTest
    @ValueSource(strings = {"static-c", "static-cxx", "asm-32"})
    void countsAndBranchRatesEqualThoseOfLibiptsFlow(String name) throws IOException {
        Path traced = Prerequisites.corpus("intel-pt/" + name);
        Path answer = traced.resolve("expected/instructions.txt");
        MappedFile file = MappedFile.open(Files.exists(answer) ? answer : Path.of(answer + ".zst"));
        long[] flow = file.slice(0, file.size(), ByteOrder.LITTLE_ENDIAN)
                .string(0)
                .lines()
                .mapToLong(ip -> Long.parseUnsignedLong(ip, 16))
                .toArray();
        NavigableMap<Long, Line> lines;
        try (InputStream piped = Files.newInputStream(traced.resolve("perf.data"))) {
            lines = parse(Pugmark.withInput(
                    piped, "annotate", "-i", "-", "--symfs", traced.resolve("images"), "--percent-limit", 0));
        }
        Map<Long, Long> counts = new HashMap<>();
        Map<Long, Long> jumps = new HashMap<>();
        for (int i = 0; i < flow.length; i++) {
            Long listed = lines.floorKey(flow[i]);
            counts.merge(flow[i], 1L, Long::sum);
            if (listed != null
                    && i + 1 < flow.length
                    && lines.get(listed).text().matches("\\w+ 0x" + Long.toHexString(flow[i + 1]) + "\\b.*")) {
                jumps.merge(flow[i], 1L, Long::sum);
            }
        }
        assertThat(lines.values().stream().mapToLong(Line::count).sum()).isGreaterThan(flow.length * 9L / 10);
        lines.forEach((address, line) -> {
            assertThat(line.count()).as(line.text()).isEqualTo(counts.getOrDefault(address, 0L));
            boolean hasRate = line.count() > 0 && line.text().matches("(j(?!mp)|loop).*");
            assertThat(line.taken())
                    .as(line.text())
                    .isEqualTo(hasRate ? Numbers.percent(jumps.getOrDefault(address, 0L), line.count()) : null);
        });
    }

    @ParameterizedTest
    @CsvSource({"arm64-cfi,aarch64", "s390x-cfi,s390x", "ppc64le-cfi,powerpc64le"})
    void otherArchitecturesUseAnObjdumpOrElseWords(String name, String cpu) throws IOException {
        Path corpus = Prerequisites.corpus("unwind/" + name);
        Object[] command = {
            "annotate",
            "-i",
            corpus.resolve("perf.data.zst"),
            "--symfs",
            corpus.resolve("symfs"),
            "--percent-limit",
            100,
            "--objdump"
        };
        String objdump = Prerequisites.tool(cpu + "-linux-gnu-objdump");
        Run run = Pugmark.run(Arrays.copyOf(command, command.length - 1));
        String[] title = run.out().split("[ :]", 5);
        Path binary;
        try (Stream<Path> files = Files.walk(corpus.resolve("symfs"))) {
            binary = files.filter(Files::isRegularFile)
                    .filter(file -> file.getFileName().toString().matches(Pattern.quote(title[3]) + "(\\.zst)?"))
                    .findFirst()
                    .orElseThrow();
        }
        MappedFile content = MappedFile.open(binary);
        Path copy = Files.write(
                folder.resolve("binary"),
                content.slice(0, content.size(), ByteOrder.LITTLE_ENDIAN).toArray(0, content.size()));
        Map<Long, String> expected = objdump(objdump, copy, title[1]);
        Map<Long, Line> lines = parse(run);
        assertThat(lines.keySet()).isNotEmpty().isEqualTo(expected.keySet());
        expected.values().removeIf(text -> text.startsWith(".long"));
        expected.forEach(
                (address, text) -> assertThat(lines.get(address).text()).startsWith(text.split("\\s", 2)[0]));

        Run words = Pugmark.run(
                Stream.concat(Stream.of(command), Stream.of("false")).toArray());
        assertThat(words.err()).contains("instructions are shown as words");
        assertThat(parse(words).values())
                .allMatch(line -> line.text().matches("\\p{XDigit}{4}.*"))
                .anyMatch(line ->
                        line.text().contains("branch 0x") && !line.arrows().isBlank());
    }

    @Test
    void hostileSourceAndNamesStayText() throws IOException {
        Files.writeString(
                folder.resolve("odd.c"),
                "volatile long n; int main(void) { while (++n < 50000000) {} /* \033[2J\007 */ }\n");
        Run.in(folder, Prerequisites.tool("gcc"), "-g", "odd.c", "-o", "odd").succeeded();
        Run.in(folder, "objcopy", "--redefine-sym", "main=a\033[31m\nb", "odd").succeeded();
        Path recording = Programs.recordWithPerf(folder, "perf.data", "./odd");
        assertThat(Pugmark.run("annotate", "-i", recording).succeeded().out())
                .contains("# a\\x1b[31m\\x0ab in odd", "\\x1b[2J\\x07")
                .doesNotContain("\033");
    }

    @Test
    void withoutCodeTheSampledAddressesAreListed() throws IOException {
        Files.writeString(
                folder.resolve("kallsyms"),
                "ffffffff81000000 T _text\nffffffff81000100 T busy\nffffffff81000200 T next\n");
        Path recording = new Recordings()
                .withFeature(Feature.ARCH, 8, "x86_64")
                .sample(Recordings.KERNEL, 1, 0xffffffff81000104L)
                .writeTo(folder.resolve("perf.data"));
        assertThat(Pugmark.run("annotate", "busy", "-i", recording, "--kallsyms", folder.resolve("kallsyms"))
                        .succeeded()
                        .out())
                .contains("Only the sampled addresses are listed: ")
                .containsPattern("100.00% +1 +ffffffff81000104:");
    }

    @Test
    void anEventIsNamedAsForTheExports() {
        Path hybrid = Prerequisites.corpus("perf-data/hybrid-5.15.data");
        assertThat(Pugmark.run("annotate", "-i", hybrid, "-e", "cpu_core").err())
                .contains("no sample is in a known function");
        assertThat(Pugmark.run("annotate", "-i", hybrid, "-e", "cpu").err()).contains("there is no event cpu;");
    }

    @Test
    void aJitdumpGivesItsCode() throws IOException {
        byte[] function = HexFormat.of().parseHex("686f7400" + "48ffc875fbc3");
        ByteBuffer dump = ByteBuffer.allocate(96 + function.length).order(ByteOrder.LITTLE_ENDIAN);
        dump.putInt(0x4a695444).putInt(1).putInt(40).putInt(62).position(40);
        dump.putInt(0)
                .putInt(56 + function.length)
                .putLong(0)
                .putInt(7)
                .putInt(7)
                .putLong(0x5000)
                .putLong(0x5000)
                .putLong(6)
                .putLong(1)
                .put(function);
        Files.write(folder.resolve("jit-7.dump"), dump.array());
        Path recording = new Recordings()
                .withFeature(Feature.ARCH, 8, "x86_64")
                .mmap(Recordings.USER, 7, 0x1000, 0x1000, 0, "/gone/jit-7.dump")
                .mmap(Recordings.USER, 7, 0x5000, 0x1000, 0, "//anon")
                .sample(Recordings.USER, 7, 0x5003)
                .writeTo(folder.resolve("perf.data"));
        Pugmark.run("archive", "-i", recording, "--symfs", folder, "-o", folder.resolve("a.pug"))
                .succeeded();
        assertThat(parse(Pugmark.run("annotate", "hot", "-i", folder.resolve("a.pug")))
                        .values())
                .extracting(line ->
                        line.count() + " " + line.arrows() + " " + line.text().split(" ", 2)[0])
                .containsExactly("0 ,> dec", "1 `- jne", "0  ret");
    }

    @Test
    void reportCanCutStacksAndKeepNamesMangled() throws IOException {
        Programs.build(folder, "work");
        Path recording = Programs.recordWithPerf(folder, "perf.data", "--call-graph", "dwarf,2048", "./work");
        assertThat(Pugmark.run("report", "-i", recording, "-S", "spin", "--max-stack", 2)
                        .succeeded()
                        .out())
                .contains("[.] first", "[.] second", "[.] leaf")
                .doesNotContain("main");
        Run.in(folder, "objcopy", "--redefine-sym", "leaf=_Z4leafl", "work").succeeded();
        assertThat(Pugmark.run("report", "-i", recording, "--symfs", folder).out())
                .contains("leaf(long)")
                .doesNotContain("_Z4leafl");
        assertThat(Pugmark.run("report", "-i", recording, "--symfs", folder, "--no-demangle")
                        .out())
                .contains("_Z4leafl")
                .doesNotContain("leaf(long)");
    }

    private static NavigableMap<Long, Line> parse(Run run) {
        NavigableMap<Long, Line> lines = new TreeMap<>();
        for (String text : run.succeeded().lines()) {
            Matcher line = INSTRUCTION.matcher(text);
            if (line.matches()) {
                lines.put(
                        Long.parseUnsignedLong(line.group(4), 16),
                        new Line(
                                line.group(1) == null ? 0 : Long.parseLong(line.group(1)),
                                line.group(2),
                                line.group(3),
                                line.group(5)));
            }
        }
        return lines;
    }

    private Map<Long, String> objdump(String tool, Path binary, String function) {
        Map<Long, String> texts = new TreeMap<>();
        for (String line : Run.in(folder, tool, "-z", "--no-show-raw-insn", "--disassemble=" + function, binary)
                .succeeded()
                .lines()) {
            if (line.matches(" +\\p{XDigit}+:\t.*")) {
                texts.put(
                        Long.parseLong(line.substring(0, line.indexOf(':')).strip(), 16),
                        line.substring(line.indexOf('\t') + 1));
            }
        }
        return texts;
    }
}
