package dev.pugmark.dist;

import dev.pugmark.cli.Commands;
import dev.pugmark.cli.live.LinuxMain;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the commands that make the AOT cache, and their inputs. {@code scripts/launcher/train} runs them. */
final class Training {
    private static final String ANALYSES = """
            report --stdio
            report --no-children -n --sort srcline,sym --header
            annotate
            script
            script -F +srcline --ns --no-inline
            export --format folded
            export --format flamegraph
            export --format html
            export --format pprof""";

    /** At 0x1000: call 0x1009; je 0x1000; jmp *%rax; then at 0x1009: nop; ret. */
    private static final String X86 = "e804000000" + "74f9" + "ffe0" + "90c3";
    /** A PSB+ with a TSC, and a TIP.PGE to the code. Then, again and again, three rounds and the indirect jump. */
    private static final String PT =
            "0282".repeat(8) + "1901000000000000" + "9901" + "0223" + "310010" + "fe0c2d0010".repeat(100);
    /** At 0x1000: bl 0x100c; cbz x0, 0x1000; br x0; then at 0x100c: nop; ret. */
    private static final String ARM = "03000094" + "e0ffffb4" + "00001fd6" + "1f2003d5" + "c0035fd6";
    /** In frames of the id 0x10: an A-sync, a Trace Info, and the address with a context. Then as in {@link #PT}. */
    private static final String ETM = "2100000000000000000000008001000084000800000000000030707070707001"
            + "da9500ff9401da950070707070707007".repeat(100);

    private final List<String> lines = new ArrayList<>();

    private Training() {}

    static void write(Path app) throws IOException {
        Path folder = Files.createDirectories(app.resolve("training"));
        for (Map.Entry<String, String> file :
                Map.of("x86", X86, "pt", PT, "arm", ARM, "etm", ETM).entrySet()) {
            Files.write(folder.resolve(file.getKey()), HexFormat.of().parseHex(file.getValue()));
        }
        for (String file : List.of(
                "snapshot.ini [device_list] a=cpu.ini b=etm.ini [trace] metadata=trace.ini",
                "trace.ini [trace_buffers] buffers=b [b] name=ETB file=etm format=coresight [core_trace_sources] cpu=etm",
                "cpu.ini [device] name=cpu class=core [dump] file=arm address=0x1000",
                "etm.ini [device] name=etm class=trace_source type=ETM4 [regs] TRCTRACEIDR=0x10 TRCCONFIGR=1 TRCIDR0=0x28000ea1 TRCIDR2=0x488")) {
            List<String> words = List.of(file.split(" "));
            Files.write(folder.resolve(words.getFirst()), words.subList(1, words.size()));
        }
        Training training = new Training();
        training.addCommands();
        training.addClasses(app.resolve("lib"));
        Files.write(folder.resolve("commands"), training.lines);
    }

    /** Where the kernel refuses, those that measure fail quietly and the cache holds less. */
    private void addCommands() {
        add("record -g -N -o own.data -- sleep 0.05");
        // Until the unwinder runs, a JVM's samples wait, and one that ends early takes its names along.
        add("record --call-graph auto -N -o own.data -- sh -c", "\"$JAVA\" --validate-modules >/dev/null 2>&1");
        // Its library has C++ names.
        add("report --no-inline -i own.data");
        // Waits have no stacks until the code for the first look is loaded.
        add("profile -o own.data -- sleep 0.1");
        add("stat -- true");
        analyse("-i $EXAMPLES/primes.data.zst --jobs 2", "--symfs $EXAMPLES");
        // Only a recording of this machine leads through its kernel's symbols and its libraries' debug files.
        for (String stacks : List.of("fp", "dwarf")) {
            add(
                    "record -N --call-graph " + stacks + " -o own.data -- sh -c",
                    "i=0; while [ $i -lt 150 ]; do i=$((i+1)); env true; done");
            analyse("-i own.data --jobs 2", "");
        }
        Stream.of("count", "ip", "calls", "text", "durations --function x86+0x9 --slowest 1")
                .forEach(format -> add("flow --pt $HERE/pt --image $HERE/x86@1000 --format " + format));
        Stream.of("count", "ranges", "text").forEach(format -> add("flow --arm-snapshot $HERE --format " + format));
        add("flow --pt $HERE/pt --image $HERE/x86@1000 --packets");
        add(
                "sql -i $EXAMPLES/primes.data.zst --symfs $EXAMPLES",
                "select * from samples join stacks using (stack_id) join recordings on true");
        Stream.of("llvm-sample", "bolt", "autofdo")
                .forEach(format -> add("export -i $EXAMPLES/primes.data.zst --symfs $EXAMPLES --format " + format));
        // Without its binary, for the remarks.
        add("report -i $EXAMPLES/primes.data.zst");
        Commands.ALL.forEach(command -> add(command.name() + " --help"));
    }

    private void analyse(String input, String symbols) {
        ANALYSES.lines().forEach(command -> add(command + " " + input + " " + symbols));
        add("info --json " + input);
    }

    /** One class that is not in the cache makes the JVM open and index all jars. */
    private void addClasses(Path jars) throws IOException {
        Stream.of(LinuxMain.class.getNestMembers()).forEach(type -> add("load " + type.getName()));
        try (DirectoryStream<Path> found = Files.newDirectoryStream(jars, "pugmark-core-*.jar");
                JarFile core = new JarFile(found.iterator().next().toFile())) {
            core.stream()
                    .map(entry -> entry.getName())
                    .filter(name ->
                            name.matches("dev/pugmark/(base|binary|machine|pass|recording|stack)/[\\w$/]+\\.class"))
                    .forEach(name -> add("load " + name.replace(".class", "").replace('/', '.')));
        }
    }

    private void add(String words, String... withSpaces) {
        lines.add(Stream.concat(Stream.of(words.split(" ")), Stream.of(withSpaces))
                .collect(Collectors.joining("\t")));
    }
}
