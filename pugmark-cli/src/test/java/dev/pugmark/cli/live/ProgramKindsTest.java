package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.symbols.PltStubs;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs whose stacks or names need more than ELF's own tables. Each has one true stack. */
class ProgramKindsTest {
    private static final String NEW_GO = "pugmark-oracles/go/bin/go";
    private static final String GO = """
            package main
            import "runtime"
            var sink int
            func inner(i int) { sink += i * i }
            func outer(i int) { inner(i); inner(i + 1) }
            //go:noinline
            func leaf() { for i := 0; i < 100000000; i++ { outer(i) } }
            //go:noinline
            func walker() { p := make([]uintptr, 32); for i := 0; i < 300000; i++ { runtime.Callers(0, p) } }
            func main() { leaf(); walker() }
            """;
    private static final String CGO = """
            package main
            // void spin(void), clobbers(void), calls_back(void);
            import "C"
            import ("os"; "time")
            var sink int
            //export back
            func back() { inGo() }
            //go:noinline
            func inGo() { for i := 0; i < 50000000; i++ { sink += i * i } }
            //go:noinline
            func toC() { C.spin(); C.spin() }
            //go:noinline
            func both() { C.calls_back() }
            //go:noinline
            func pastFramePointer() {
                more, _ := time.ParseDuration(os.Getenv("LASTS"))
                for start := time.Now(); time.Since(start) < time.Second + more; { C.clobbers() }
            }
            //go:noinline
            func deep(n int) int { var a [16]int; a[n&15] = n; if n == 0 { return 0 }; return deep(n-1) + a[3] }
            //go:noinline
            func grows() { c := make(chan int); for i := 0; i < 10000; i++ { go func() { c <- deep(60) }(); <-c } }
            func main() { toC(); both(); grows(); pastFramePointer() }
            """;
    private static final String MACROS = """
            #define _GNU_SOURCE
            #include <signal.h>
            #include <stdlib.h>
            #include <string.h>
            #include <sys/mman.h>
            #include <ucontext.h>
            #define KEPT __attribute__((noipa))
            #define SPIN for (volatile long i = 0; i < 100000000; i++)
            #define NO_TAIL_CALL __asm__ volatile("")
            """;

    @TempDir
    Path folder;

    /** Go builds its runtime anew for each empty cache. */
    @TempDir
    static Path goCache;

    private Sandbox sandbox;

    @BeforeEach
    void setUp() {
        Prerequisites.require(System.getProperty("os.arch").equals("amd64"), "this is not an x86-64 machine");
        sandbox = new Sandbox(folder);
    }

    @ParameterizedTest
    @CsvSource({"false, exe", "false, pie", "true, exe", "true, pie"})
    void strippedGoHasItsNamesLinesAndCallers(boolean isNew, String mode) throws IOException {
        Files.writeString(folder.resolve("main.go"), GO);
        String go = isNew ? Prerequisites.cachedTool(NEW_GO) : Prerequisites.tool("go");
        Run run = folded("GO111MODULE=off CGO_ENABLED=0 " + go + " build -buildmode=" + mode
                + " -ldflags='-s -w' -o app main.go");
        String root = "app;runtime.goexit;runtime.main;main.main;";
        assertThat(share(run, "main.inner", root + "main.leaf;main.outer;main.inner"))
                .isGreaterThan(0.9);
        assertThat(share(
                        run,
                        "runtime.systemstack",
                        root + "main.walker;runtime.Callers;runtime.callers;runtime.systemstack"))
                .isGreaterThan(0.8);
        assertThat(sandbox.sh("pugmark report -s symbol,srcline --no-children -g none")
                        .out())
                .containsPattern("main.inner.* main.go:4\\b");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void goStacksPassCAndTheGrowthOfAStack(boolean isNew) throws IOException {
        Files.writeString(folder.resolve("main.go"), CGO);
        Files.writeString(folder.resolve("other.c"), MACROS + """
                void back(void);
                KEPT void spin(void) { for (volatile long i = 0; i < 20000000; i++); }
                KEPT void clobbers(void) { __asm__ volatile("mov $3000000,%%rbp; 1: dec %%rbp; jnz 1b" ::: "rbp"); }
                KEPT void calls_back(void) { back(); NO_TAIL_CALL; }""");
        String go = isNew ? Prerequisites.cachedTool(NEW_GO) : Prerequisites.tool("go");
        Run run = folded("GO111MODULE=off CGO_ENABLED=1 CC=gcc " + go + " build -ldflags=-w -o app .");
        String root = "app;runtime.goexit.abi0;runtime.main;main.main;";

        assertThat(share(run, ";spin", "main.toC;main._Cfunc_spin.abi0;runtime.cgocall;runtime.asmcgocall.abi0;spin"))
                .isGreaterThan(0.9);
        assertThat(share(run, ";main.inGo", root + "main.both;main._Cfunc_calls_back.abi0;runtime.cgocall;"))
                .isGreaterThan(0.9);
        assertThat(share(run, "runtime.copystack", "main.deep;main.deep;runtime.morestack"))
                .isGreaterThan(0.7);
        assertThat(share(run, "runtime.copystack", "app;runtime.goexit.abi0;main.grows.func1;"))
                .isCloseTo(isNew ? 0 : 1, within(0.3));
        // These are whole only while the recorder keeps up, which on a busy machine takes time; but never wrong.
        String truth = root + "main.pastFramePointer;main._Cfunc_clobbers.abi0;";
        for (int seconds = 4; seconds <= 16 && share(run, ";clobbers", truth) == 0; seconds *= 2) {
            run = folded("export LASTS=" + seconds + "s");
        }
        double whole = share(run, ";clobbers", truth);
        assertThat(whole).isPositive();
        assertThat(whole + share(run, ";clobbers", "[incomplete: callers on another stack]"))
                .isGreaterThan(0.98);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gcc -m32",
                "gcc -m32 -static -fno-asynchronous-unwind-tables",
                "musl-gcc",
                "musl-gcc -static -fno-asynchronous-unwind-tables"
            })
    void stacksAreWholeThroughSignalsThreadsAndTheCLibrary(String compiler) {
        Prerequisites.tool(compiler.split(" ", 2)[0]);
        Path source = Prerequisites.root().resolve("pugmark-core/src/test/resources/unwind/planted.c");
        Run run = folded(compiler + " -O2 -w -pthread -DROUNDS=400000 -o app '" + source + "'");

        assertThat(share(run, "app;", "[incomplete")).as(run.out()).isLessThan(0.02);
        assertThat(share(run, "_handler", ";main;never_returns;signals;raise;")).isGreaterThan(0.97);
        assertThat(share(run, ";variadic", ";main;never_returns;work;variable_frame;switches;variadic"))
                .isGreaterThan(0.97);
        assertThat(share(run, ";in_thread", ";starts;in_thread")).isGreaterThan(0.97);
        // musl's assembly has no sizes, and these come before the code that starts a thread and ends a handler.
        assertThat(run.out()).doesNotContain(";memset;", ";setjmp;");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv -m32"})
    void aFileWithoutSectionHeadersKeepsItsNames(String flags) throws IOException {
        Files.writeString(folder.resolve("app.c"), MACROS + """
                KEPT void leaf(void) { for (volatile long i = 0; i < 50000000;) i = labs(i) + 1; }
                int main(void) { leaf(); return 0; }""");
        Run run = folded("gcc -O1 -fno-builtin -rdynamic -w " + flags + " app.c -o whole && "
                + Prerequisites.tool("llvm-objcopy") + " --strip-sections whole app");
        assertThat(share(run, "app;", ";main;leaf")).isGreaterThan(0.9);
        SymbolTable.Builder stubs = new SymbolTable.Builder();
        PltStubs.addTo(stubs, ElfFile.open(folder.resolve("app")), _ -> null);
        String listing = sandbox.sh("objdump -d whole").succeeded().out();
        assertThat(listing)
                .contains(Long.toHexString(stubs.build().addressOf("labs@plt").orElseThrow()) + " <labs@plt>:");
    }

    @Test
    void goWithoutSectionHeadersKeepsItsNames() throws IOException {
        Files.writeString(folder.resolve("main.go"), GO);
        // The section headers' offset, count and names are zeroed in the file's header.
        Run run = folded("GO111MODULE=off " + Prerequisites.tool("go") + " build -o app main.go"
                + " && dd if=/dev/zero of=app bs=1 seek=40 count=8 conv=notrunc status=none"
                + " && dd if=/dev/zero of=app bs=1 seek=60 count=4 conv=notrunc status=none");
        assertThat(share(
                        run, "main.inner", "app;runtime.goexit;runtime.main;main.main;main.leaf;main.outer;main.inner"))
                .isGreaterThan(0.9);
    }

    @Test
    void aFibersStackIsWhole() throws IOException {
        Run run = foldedC("""
                ucontext_t a, b;
                KEPT void leaf(void) { SPIN; }
                KEPT void fiber(void) { leaf(); NO_TAIL_CALL; }
                int main(void) {
                    getcontext(&b); b.uc_stack.ss_sp = malloc(65536); b.uc_stack.ss_size = 65536; b.uc_link = &a;
                    makecontext(&b, fiber, 0); return swapcontext(&a, &b);
                }""");
        assertThat(run.out()).containsPattern("app;(__start_context|\\[libc.so.6]);fiber;leaf \\d\\d");
    }

    @Test
    void aLeafInAssemblyNeedsNoSizeAndNoTable() throws IOException {
        Run run = foldedC("""
                __asm__(".text; .type burn,@function; burn: 1: dec %rdi; jnz 1b; ret");
                void burn(long);
                KEPT void middle(void) { burn(400000000); NO_TAIL_CALL; }
                int main(void) { middle(); return 0; }""");
        assertThat(share(run, ";burn", ";main;middle;burn")).isGreaterThan(0.9);
    }

    @Test
    void aHandlerOnAnAlternateStackGetsItsTrueCause() throws IOException {
        Run run = foldedC("""
                KEPT void handler(int signal) { SPIN; }
                int main(void) {
                    sigaltstack(&(stack_t){malloc(65536), 0, 65536}, 0);
                    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
                    return raise(SIGUSR1);
                }""");
        assertThat(share(run, ";handler", "[incomplete: callers on another stack]"))
                .isGreaterThan(0.9);
        assertThat(run.err()).contains("alternate signal stack");
    }

    @Test
    void codeThatWasMovedToAnonymousMemoryKeepsItsNames() throws IOException {
        Run run = foldedC("""
                __attribute__((section("hot"), aligned(4096))) KEPT void leaf(void) { SPIN; }
                __asm__(".section hot,\\"ax\\"; .balign 4096; .skip 4096; .text");
                int main(void) {
                    static char copy[4096];
                    memcpy(copy, leaf, 4096);
                    mmap(leaf, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
                    memcpy(leaf, copy, 4096);
                    mprotect(leaf, 4096, PROT_READ | PROT_EXEC);
                    leaf();
                    return 0;
                }""");
        assertThat(share(run, "app;", ";main;leaf")).isGreaterThan(0.8);
        assertThat(run.err()).contains("taken to hold the same code");
    }

    private Run foldedC(String source) throws IOException {
        Files.writeString(folder.resolve("app.c"), MACROS + source);
        return folded("gcc -O2 -w -fno-toplevel-reorder app.c -o app");
    }

    private Run folded(String build) {
        return sandbox.sh(
                        "export GOCACHE='" + goCache + "'; " + build
                                + " && pugmark record -q -F 2000 -e cpu-clock:u --call-graph auto ./app && pugmark export --format folded")
                .succeeded();
    }

    /** Of the samples whose stack has {@code chosen}, the part that has {@code truth}. */
    private static double share(Run folded, String chosen, String truth) {
        long all = 0;
        long right = 0;
        for (String line : folded.lines()) {
            long samples = line.contains(chosen) ? Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)) : 0;
            all += samples;
            right += line.contains(truth) ? samples : 0;
        }
        assertThat(all).as(folded.out()).isGreaterThan(10);
        return (double) right / all;
    }
}
