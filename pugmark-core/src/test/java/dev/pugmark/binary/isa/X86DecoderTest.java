package dev.pugmark.binary.isa;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class X86DecoderTest {
    private static final Pattern LINE = Pattern.compile("^ *(\\w+):\t([0-9a-f ]+)\t(.*)");
    private static final Pattern PREFIXES = Pattern.compile(
            "^((rex[.\\w]*|data\\d+|addr\\d+|rep\\w*|lock|bnd|notrack|x(acquire|release)|[c-gs]s)( +|$))*");
    private static final Pattern TARGET = Pattern.compile("^\\S+ +(?:0x)?([0-9a-f]+)( <.*)?$");

    @TempDir
    Path folder;

    @Test
    void agreesWithObjdumpOnTheCLibrary() {
        Path libc = Prerequisites.corpus("unwind/x86_64-cfi/symfs/usr/lib/x86_64-linux-gnu/libc.so.6");
        Section text = requireNonNull(ElfFile.open(libc).section(".text"));
        List<String> listing = Run.in(
                        folder, Prerequisites.tool("objdump"), "-d", "-j", ".text", "--insn-width=16", libc)
                .lines();
        assertThat(compare(listing, ElfFile.open(libc).content(text), text.address(), 64))
                .isGreaterThan(300_000);
    }

    @ParameterizedTest
    @CsvSource({"16,i8086", "32,i386", "64,i386:x86-64"})
    void agreesWithObjdumpOnRandomBytes(int bits, String machine) throws IOException {
        Random random = new Random(bits);
        byte[] bytes = new byte[200_000];
        random.nextBytes(bytes);
        int[] escapes = {0x0f, 0x0f, 0x0f, 0xc4, 0xc5, 0x62, 0x8f, 0x66, 0x67};
        for (int i = 0; i < bytes.length; i += 1 + random.nextInt(12)) {
            bytes[i] = (byte) escapes[random.nextInt(escapes.length)];
        }
        Path file = Files.write(folder.resolve("code"), bytes);
        List<String> listing = Run.in(
                        folder,
                        Prerequisites.tool("objdump"),
                        "-D",
                        "-b",
                        "binary",
                        "-m",
                        machine,
                        "-M",
                        "intel64",
                        "--insn-width=16",
                        file)
                .lines();
        assertThat(compare(listing, Bytes.copyOf(bytes, ByteOrder.LITTLE_ENDIAN, "code"), 0, bits))
                .isGreaterThan(40_000);
    }

    @Test
    void agreesWithObjdumpOnTheKernelsArchitectureCode() throws IOException {
        ElfFile vmlinux = ElfFile.open(Prerequisites.corpus("kernel-syscall/vmlinux.zst"));
        Section text = requireNonNull(vmlinux.section(".text"));
        Path file = Files.write(
                folder.resolve("vmlinux"),
                vmlinux.file()
                        .slice(0, vmlinux.file().size(), vmlinux.order())
                        .toArray(0, vmlinux.file().size()));
        List<String> listing = Run.in(
                        folder,
                        Prerequisites.tool("objdump"),
                        "-d",
                        "-j",
                        ".text",
                        "--insn-width=16",
                        "--stop-address=0xffffffff81100000",
                        file)
                .lines();
        assertThat(compare(listing, vmlinux.content(text), text.address(), 64)).isGreaterThan(200_000);
    }

    @Test
    void anInstructionThatIsCutOffHasNoLength() {
        Bytes call = Bytes.copyOf(new byte[] {(byte) 0xe8, 1, 0, 0, 0}, ByteOrder.LITTLE_ENDIAN, "code");
        assertThat(new X86Decoder(64).decode(call, 0)).isEqualTo(5);
        assertThat(new X86Decoder(64).decode(call.slice(0, 4), 0)).isZero();
    }

    private static int compare(List<String> listing, Bytes code, long base, int bits) {
        X86Decoder decoder = new X86Decoder(bits);
        List<String> differences = new ArrayList<>();
        int count = 0;
        for (String line : listing) {
            Matcher parts = LINE.matcher(line);
            if (!parts.find()) {
                continue;
            }
            String text = PREFIXES.matcher(parts.group(3)).replaceFirst("").strip();
            // objdump lists stray prefixes by themselves, and joins fwait (9b) to the instruction after it.
            if (text.isEmpty()
                    || text.contains("bad")
                    || text.startsWith(".byte")
                    || (text.startsWith("f") && parts.group(2).contains("9b"))) {
                continue;
            }
            long address = Long.parseUnsignedLong(parts.group(1), 16);
            int length = decoder.decode(code, (int) (address - base));
            boolean agrees =
                    length == (parts.group(2).strip().length() + 1) / 3 && decoder.branchKind() == kindOf(text);
            Matcher target = TARGET.matcher(text);
            if (agrees && decoder.branchKind().isDirect() && target.find()) {
                long difference = decoder.branchTarget(address) - Long.parseUnsignedLong(target.group(1), 16);
                // objdump knows no segments, so it does not wrap 16-bit targets.
                agrees = (bits == 16 || line.contains("66 ") ? difference & 0xffff : difference) == 0;
            }
            if (!agrees) {
                differences.add(line + " <- " + length + " " + decoder.branchKind());
            }
            count++;
        }
        assertThat(differences).isEmpty();
        return count;
    }

    private static BranchKind kindOf(String text) {
        boolean isIndirect = text.contains(" *");
        if (text.startsWith("call")) {
            return isIndirect ? BranchKind.INDIRECT_CALL : BranchKind.CALL;
        } else if (text.startsWith("jmp")) {
            return isIndirect ? BranchKind.INDIRECT_JUMP : BranchKind.JUMP;
        } else if (text.startsWith("j") || text.startsWith("loop")) {
            return BranchKind.CONDITIONAL;
        } else if (text.startsWith("ret")) {
            return BranchKind.RETURN;
        } else if (text.startsWith("ljmp")) {
            return BranchKind.FAR_JUMP;
        } else if (Stream.of("lcall", "int", "syscall", "sysenter", "vmcall").anyMatch(text::startsWith)) {
            return BranchKind.FAR_CALL;
        }
        return Stream.of("lret", "iret", "uiret", "sysret", "sysexit", "vmlaunch", "vmresume")
                        .anyMatch(text::startsWith)
                ? BranchKind.FAR_RETURN
                : BranchKind.NONE;
    }
}
