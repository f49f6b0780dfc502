package dev.pugmark.analysis.disassembly;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.TemporaryFiles;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.elf.ElfFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Gets the text of instructions from a GNU or LLVM objdump. It is shown a file of our making, never the binary. */
final class Objdump {
    private static final long SECONDS = 20;
    private static final Pattern LINE = Pattern.compile("\\s*(\\p{XDigit}{1,16}):\\s+(\\S.*)");

    private final List<String> chosen;
    private final Map<String, Optional<String>> working = new HashMap<>();

    /** With no program {@code chosen}, the usual names are tried. */
    Objdump(@Nullable String chosen) {
        this.chosen = chosen == null ? List.of() : List.of(chosen);
    }

    /** By address; empty if no objdump knows the instruction set. */
    Map<Long, String> texts(Isa isa, Bytes code, long start) {
        String triple = isa.architecture().triple(code.order());
        Optional<String> known = working.get(triple);
        List<String> programs = known != null
                ? known.stream().toList()
                : !chosen.isEmpty() ? chosen : List.of(triple + "-objdump", "objdump", "llvm-objdump");
        for (String program : programs) {
            Map<Long, String> texts = run(program, isa, code, start);
            if (!texts.isEmpty()) {
                working.put(triple, Optional.of(program));
                return texts;
            }
        }
        working.putIfAbsent(triple, Optional.empty());
        return Map.of();
    }

    private static Map<Long, String> run(String program, Isa isa, Bytes code, long start) {
        try {
            Path file = Files.createTempFile(TemporaryFiles.folder(), "pugmark", ".elf");
            Path output = Files.createTempFile(TemporaryFiles.folder(), "pugmark", ".txt");
            try {
                Files.write(file, asElf(isa, code, start));
                Process process = new ProcessBuilder(command(program, isa, file))
                        .redirectOutput(output.toFile())
                        .redirectError(ProcessBuilder.Redirect.DISCARD)
                        .start();
                process.getOutputStream().close();
                boolean ended = process.waitFor(SECONDS, TimeUnit.SECONDS);
                process.destroyForcibly();
                return ended && process.exitValue() == 0 ? parse(Files.readAllLines(output, ISO_8859_1)) : Map.of();
            } finally {
                Files.deleteIfExists(file);
                Files.deleteIfExists(output);
            }
        } catch (IOException e) {
            return Map.of(); // It is not installed.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Map.of();
        }
    }

    private static List<String> command(String program, Isa isa, Path file) {
        List<String> words = new ArrayList<>(List.of(program, "-d", "-z", "--no-show-raw-insn", file.toString()));
        boolean isLlvm = program.contains("llvm-objdump");
        if (isa == Isa.T32) {
            words.add(isLlvm ? "--triple=thumbv8a" : "-Mforce-thumb");
        } else if (isLlvm && isa == Isa.A32) {
            words.add("--triple=armv8a");
        } else if (isLlvm && isa == Isa.RISCV) {
            words.add("--mattr=+m,+a,+f,+d,+c");
        }
        return words;
    }

    private static Map<Long, String> parse(List<String> lines) {
        Map<Long, String> texts = new HashMap<>();
        for (String line : lines) {
            Matcher parts = LINE.matcher(line);
            if (parts.matches() && !parts.group(2).matches("(<unknown>|\\.(long|short|word|inst)).*")) {
                // Its names for targets are those of our file, and its comments repeat the operands.
                String text = parts.group(2).replaceAll("\\s+(<\\.text.*|//.*|[;@] .*)", "");
                texts.put(
                        Long.parseUnsignedLong(parts.group(1), 16),
                        text.replaceAll("\\s+", " ").strip());
            }
        }
        return texts;
    }

    /** An executable with one section of code. */
    private static byte[] asElf(Isa isa, Bytes code, long start) {
        byte[] names = "\0.text\0.shstrtab\0".getBytes(UTF_8);
        int word = isa.architecture().wordSize();
        int headerSize = 40 + 3 * word;
        int sectionSize = 16 + 6 * word;
        int codeAt = headerSize + 3 * sectionSize;
        ByteBuffer out =
                ByteBuffer.allocate(codeAt + code.length() + names.length).order(code.order());
        LongConsumer putWord = value -> {
            ByteBuffer _ = word == 8 ? out.putLong(value) : out.putInt((int) value);
        };
        out.put(new byte[] {
            0x7f, 'E', 'L', 'F', (byte) (word / 4), (byte) (code.order() == ByteOrder.BIG_ENDIAN ? 2 : 1), 1
        });
        out.position(16)
                .putShort((short) ElfFile.EXECUTABLE)
                .putShort((short) isa.architecture().elfMachine())
                .putInt(1);
        LongStream.of(start, 0, headerSize).forEach(putWord);
        out.putInt(0).putShort((short) headerSize).putInt(0);
        out.putShort((short) sectionSize).putShort((short) 3).putShort((short) 2);
        out.position(headerSize + sectionSize).putInt(1).putInt(1);
        LongStream.of(6, start, codeAt, code.length()).forEach(putWord);
        out.position(headerSize + 2 * sectionSize).putInt(7).putInt(3);
        LongStream.of(0, 0, codeAt + code.length(), names.length).forEach(putWord);
        return out.position(codeAt).put(code.asBuffer()).put(names).array();
    }
}
