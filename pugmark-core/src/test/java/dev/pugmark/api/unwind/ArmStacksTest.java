package dev.pugmark.api.unwind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.stack.unwind.SymbolFunctions;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A 32-bit Arm program in which each function has one caller samples itself, at any instruction. */
class ArmStacksTest {
    private static final List<String> TRUE_STACKS = List.of(
            "main;never_returns;work;variable_frame;switches;variadic;floats;small;leaf;",
            "main;never_returns;work;sorts;compare;",
            "main;never_returns;work;copies;",
            "main;never_returns;signals;plain_handler;",
            "main;never_returns;signals;info_handler;",
            "main;never_returns;mask;",
            "starts;in_thread;",
            "starts;mask;");
    private static final String SAVED_REGISTERS = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            arm-linux-gnueabihf-gcc -O2                                                | false
            arm-linux-gnueabihf-gcc -O2                                                | true
            arm-linux-gnueabihf-gcc -O2 -marm -mtune=cortex-a15                        | true
            arm-linux-gnueabihf-gcc -O0 -funwind-tables                                | true
            arm-linux-gnueabihf-gcc -O1 -g -marm -mapcs-frame -fno-omit-frame-pointer  | false
            clang --target=arm-linux-gnueabihf -O2 -g -mthumb -fno-omit-frame-pointer  | false
            clang --target=arm-linux-gnueabihf -O2 -funwind-tables                     | true
            """)
    void stacksAreWholeAndRight(String compiler, boolean isStripped) throws IOException {
        Prerequisites.tool(compiler.split(" ", 2)[0]);
        Path source = Prerequisites.root().resolve("pugmark-core/src/test/resources/unwind/planted.c");
        String strip = Prerequisites.tool("arm-linux-gnueabihf-strip");
        String build =
                compiler + " -w -static -pthread -DROUNDS=1000 -o named \"$0\" && " + strip + " -o stripped named";
        Run.in(folder, "sh", "-c", build, source).succeeded();
        // Without single steps, a signal would never come in the middle of a prologue.
        String emulator = Prerequisites.tool("qemu-arm");
        Run.in(folder, "sh", "-c", "QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 " + emulator + " ./named samples")
                .succeeded();

        Map<String, Integer> stacks = unwindAll(folder.resolve(isStripped ? "stripped" : "named"));
        int all = stacks.values().stream().mapToInt(count -> count).sum();
        assertThat(all).isGreaterThanOrEqualTo(1500);
        assertThat(stacks.keySet())
                .anyMatch(stack -> stack.endsWith("info_handler;"))
                .anyMatch(stack -> stack.endsWith("in_thread;"));
        stacks.keySet()
                .removeIf(stack -> !stack.isEmpty() && TRUE_STACKS.stream().anyMatch(truth -> truth.startsWith(stack)));
        assertThat(stacks.values().stream().mapToInt(count -> count).sum())
                .as(stacks.toString())
                .isLessThan(all / 100);
    }

    /** The counts of the stacks, which have only the program's own functions, and start with the reason if they are cut. */
    private Map<String, Integer> unwindAll(Path program) throws IOException {
        ElfFile elf = ElfFile.open(folder.resolve("named"));
        SymbolFunctions functions = new SymbolFunctions(elf);
        StackUnwinder.Builder builder = StackUnwinder.builder("armv7l");
        for (Segment code : elf.codeSegments()) {
            builder.map(code.address(), code.address() + code.fileSize(), code.offset(), program);
        }
        StackUnwinder unwinder = builder.build();
        Set<String> own = new HashSet<>(List.of(String.join("", TRUE_STACKS).split(";", -1)));
        Map<String, Integer> stacks = new TreeMap<>();
        Cursor in = Bytes.copyOf(Files.readAllBytes(folder.resolve("samples")), elf.order(), "samples")
                .cursor(0);
        while (in.remaining() > 0) {
            Map<String, Long> registers = new HashMap<>();
            for (String name : SAVED_REGISTERS.split(" ", -1)) {
                registers.put(name, in.unsigned(elf.wordSize()));
            }
            Bytes copy = in.slice(in.unsigned(elf.wordSize()));
            CallStack stack = unwinder.unwind(registers, copy.toArray(0, copy.length()));
            StringBuilder text =
                    new StringBuilder(stack.isComplete() ? "" : stack.end() + " at " + stack.frames() + " ");
            for (StackFrame frame : stack.frames().reversed()) {
                String name = functions.nameAt(frame.address() - (frame.isReturnAddress() ? 1 : 0));
                text.append(name != null && own.contains(name) ? name + ";" : "");
            }
            stacks.merge(text.toString(), 1, Integer::sum);
        }
        return stacks;
    }
}
