package dev.pugmark.e2e.fuzz;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Small programs with Go's table or Arm's exception index, as {@link SampledProgram} reads them. */
final class ProgramSeeds {
    private static final String SMALL = "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16";
    private static final int FUNCTION_SIZE = 32;

    /** A name, the flags (1 is outermost, 2 changes stacks), whether it has a frame, and whom it calls. */
    private static final List<String> GO_FUNCTIONS = List.of(
            "runtime.goexit 1 0 1",
            "main.work 0 1 2",
            "runtime.systemstack 2 0 3",
            "main.work.func1 0 1 4",
            "runtime.morestack 2 0 5",
            "runtime.newstack 0 1 6",
            "runtime.gopreempt_m 0 1 7",
            "runtime.asmcgocall 2 1 8",
            "runtime.cgocallback 2 1 9",
            "runtime.systemstack_switch 0 0 10",
            "runtime.asyncPreempt 0 1 1");

    private static final String ARM_PROGRAM = """
            extern int outside(int, void *);
            int leaf(int n) { return n * n; }
            int work(int n) { char room[2000]; return outside(n, room) + outside(n, 0); }
            int varying(int n) { return outside(n, __builtin_alloca(n)) + 1; }
            double floating(double x) { return x * outside(1, 0) + x * outside(2, 0); }
            int outside(int n, void *p) { return p ? work(n - 1) + 1 : varying(n) + leaf(n); }
            void __aeabi_unwind_cpp_pr0(void) {}
            void __aeabi_unwind_cpp_pr1(void) {}
            """;

    private ProgramSeeds() {}

    /** Go's own programs are too large to fuzz, so the table is written in assembly, in the forms of 1.20 and 1.18. */
    static List<byte[]> go(Path folder) throws IOException {
        Random random = new Random(1);
        List<byte[]> seeds = new ArrayList<>();
        for (boolean isArm : new boolean[] {false, true}) {
            byte[] program = link(
                    folder,
                    isArm ? "aarch64-linux-gnu-gcc" : "gcc",
                    "go.s",
                    goSource(isArm),
                    SampledProgram.BASE,
                    "f0");
            for (int i = 0; i < 4; i++) {
                seeds.add(SampledProgram.withSamples(
                        program, random, () -> FUNCTION_SIZE * random.nextInt(GO_FUNCTIONS.size()) + 12));
            }
        }
        return seeds;
    }

    static List<byte[]> arm(Path folder) throws IOException {
        Random random = new Random(1);
        List<byte[]> seeds = new ArrayList<>();
        for (String mode : List.of("-marm", "-mthumb")) {
            byte[] program = link(
                    folder,
                    "arm-linux-gnueabihf-gcc",
                    "arm.c",
                    ARM_PROGRAM,
                    SampledProgram.BASE,
                    "leaf",
                    mode,
                    "-O1",
                    "-funwind-tables");
            seeds.add(SampledProgram.withSamples(program, random, () -> 4 * random.nextInt(1, 48)));
        }
        return seeds;
    }

    static byte[] link(
            Path folder, String compiler, String file, String source, long base, String entry, String... flags)
            throws IOException {
        Files.writeString(folder.resolve(file), source);
        List<String> command = new ArrayList<>(List.of(Prerequisites.tool(compiler), "-static", "-nostdlib", SMALL));
        command.add("-Wl,--build-id=none,-e,%s,-Ttext-segment=0x%x".formatted(entry, base));
        command.addAll(List.of(flags));
        command.addAll(List.of("-o", "linked", file));
        Run.in(folder, command.toArray()).succeeded();
        return Files.readAllBytes(folder.resolve("linked"));
    }

    private static String goSource(boolean isArm) {
        boolean isOld = isArm;
        int quantum = isArm ? 4 : 1;
        StringBuilder code = new StringBuilder();
        StringBuilder names = new StringBuilder();
        StringBuilder index = new StringBuilder();
        StringBuilder entries = new StringBuilder();
        for (int i = 0; i < GO_FUNCTIONS.size(); i++) {
            String[] function = GO_FUNCTIONS.get(i).split(" ", -1);
            code.append("f%d: %s f%s; ret; .balign %d\n"
                    .formatted(i, isArm ? "nop; nop; bl" : ".fill 7, 1, 0x90; call", function[3], FUNCTION_SIZE));
            names.append(".Ln%d: .asciz \"%s\"\n".formatted(i, function[0]));
            index.append(".long %d, .Le%d - functions\n".formatted(i * FUNCTION_SIZE, i));
            entries.append("""
                    .Le%d: .long %d, .Ln%1$d - names, 0, 0, %s - values, zero - values, lines - values, 3, 0%s
                    .byte 0, %s, 0, 4; .long 0, 0, inlining - values, -1, -1, -1, %d
                    """.formatted(
                            i,
                            i * FUNCTION_SIZE,
                            function[2].equals("1") ? "frame" : "zero",
                            isOld ? "" : ", 1",
                            function[1],
                            i == 1 ? 0 : -1));
        }
        return """
                .text; .globl f0; .balign 32
                %s
                .section .go.buildinfo, "aw"; .ascii "\\377 Go buildinf:"
                .section .gopclntab, "a"; .balign 8
                table: .long 0x%x; .byte 0, 0, %d, 8
                .quad %d, 1, f0, names - table, units - table, files - table, values - table, functions - table
                names: %s
                units: .long 0
                files: .asciz "main.go"
                values: .byte 0
                zero: .byte 2, 8 * %6$d, 0
                frame: .byte 2, %6$d, 32, 7 * %6$d, 0
                lines: .byte 20, 2 * %6$d, 2, 6 * %6$d, 0
                inlining: .byte 0, 2 * %6$d, 2, 2 * %6$d, 1, 4 * %6$d, 0
                .balign 4
                functions: %7$s .long %8$d
                %9$s
                tree: .long %10$s, .Ln3 - names, 4, 1
                .section .noptrdata, "aw"; .balign 8
                .quad table, names; .fill 20, 8, 0; .quad f0; .fill 17, 8, 0; .quad tree; .fill 6, 8, 0
                """.formatted(
                        code,
                        isOld ? 0xfffffff0 : 0xfffffff1,
                        quantum,
                        GO_FUNCTIONS.size(),
                        names,
                        4 / quantum,
                        index,
                        GO_FUNCTIONS.size() * FUNCTION_SIZE,
                        entries,
                        isOld ? "0, 0, 0" : "0");
    }
}
