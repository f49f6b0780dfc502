package dev.pugmark.e2e.flow.arm;

import static java.util.Objects.requireNonNull;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An arm64 ELF file, with what objdump says of each instruction. */
record Binary(Path file, Map<Long, Line> lines, Map<String, Long> symbols) {
    static final long USER_BASE = 0x400000;
    static final long KERNEL_BASE = 0xffff800010000000L;

    record Line(String mnemonic, long target, String function) {}

    static Binary program(Path file, int seed, int rounds) throws IOException {
        return build(file, "program.c", "-O1", "-DSEED=" + seed, "-DROUNDS=" + rounds);
    }

    static Binary covered(Path file, String optimisation) throws IOException {
        return build(file, "covered.c", "-g", "-DBARE", optimisation);
    }

    /** {@code name} is that of its handler. */
    static Binary kernel(Path file, String name, int pad) throws IOException {
        return build(
                file,
                "kernel.S",
                "-DNAME=" + name,
                "-DPAD=" + pad,
                "-Wl,-e,_text,-Ttext=0x" + Long.toHexString(KERNEL_BASE));
    }

    private static Binary build(Path file, String source, String... flags) throws IOException {
        Path folder = Files.createDirectories(file.getParent());
        Path text = Prerequisites.root().resolve("pugmark-e2e/src/test/resources/flow/arm/" + source);
        List<Object> command = new ArrayList<>(List.of(
                Prerequisites.tool("aarch64-linux-gnu-gcc"),
                "-nostdlib",
                "-static",
                "-fno-pie",
                "-Wl,--build-id=none",
                text,
                "-o",
                file));
        command.addAll(List.of(flags));
        Run.in(folder, command.toArray()).succeeded();
        Run.in(folder, "aarch64-linux-gnu-objcopy", "-O", "binary", "-j", ".text", file, file + ".text")
                .succeeded();
        return of(file);
    }

    static Binary of(Path file) {
        Path folder = file.getParent();
        Map<Long, Line> lines = new TreeMap<>(Long::compareUnsigned);
        Map<String, Long> symbols = new HashMap<>();
        String function = "";
        Pattern form =
                Pattern.compile("(\\p{XDigit}+) <(.+)>:|\\s*(\\p{XDigit}+):\\s+(\\S+)(?:.*?(\\p{XDigit}+) <)?.*");
        for (String line : Run.in(folder, "aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", file)
                .lines()) {
            Matcher parts = form.matcher(line);
            if (parts.matches() && parts.group(1) != null) {
                function = parts.group(2);
                symbols.put(function, hex(parts.group(1)));
            } else if (parts.matches()) {
                lines.put(
                        hex(parts.group(3)),
                        new Line(parts.group(4), parts.group(5) == null ? 0 : hex(parts.group(5)), function));
            }
        }
        return new Binary(file, lines, symbols);
    }

    /** The address of every instruction that it runs under QEMU. */
    long[] log() throws IOException {
        Path log = Path.of(file + ".log");
        ProcessBuilder qemu = new ProcessBuilder(
                Prerequisites.tool("qemu-aarch64"), "-d", "exec,nochain", "-D", log.toString(), file.toString());
        // The flag has two names, by QEMU's version.
        qemu.environment().putAll(Map.of("QEMU_SINGLESTEP", "1", "QEMU_ONE_INSN_PER_TB", "1"));
        Run.of(qemu).succeeded();
        try (Stream<String> entries = Files.lines(log)) {
            return entries.filter(line -> line.startsWith("Trace"))
                    .mapToLong(line -> hex(line.split("/", -1)[1]))
                    .toArray();
        }
    }

    Line at(long address) {
        return requireNonNull(lines.get(address));
    }

    long textStart() {
        return lines.keySet().iterator().next();
    }

    static long hex(String digits) {
        return Long.parseUnsignedLong(digits, 16);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Binary binary && file.equals(binary.file);
    }

    @Override
    public int hashCode() {
        return file.hashCode();
    }
}
