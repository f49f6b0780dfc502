package dev.pugmark.cli.live;

import org.junit.jupiter.params.provider.CsvSource;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import java.io.IOException;
import dev.pugmark.testkit.Prerequisites;
import java.nio.file.Files;
import org.junit.jupiter.params.ParameterizedTest;
import dev.pugmark.testkit.Run;
import org.junit.jupiter.api.BeforeEach;
import static org.assertj.core.api.Assertions.assertThat;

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
        Run run = folded("GO111MODULE=off CGO_ENABLED=0 " + go + " build -buildmode=" + mode + " -ldflags='-s -w' -o app main.go");
        String root = "app;runtime.goexit;runtime.main;main.main;";
        assertThat(share(run, "main.inner", root + "main.leaf;main.outer;main.inner")).isGreaterThan(0.9);
        assertThat(share(run, "runtime.systemstack", root + "main.walker;runtime.Callers;")).isGreaterThan(0.8);
        assertThat(sandbox.sh("pugmark report -s symbol,srcline --no-children -g none").out()).containsPattern("main.inner.* main.go:4\\b");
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
        assertThat(share(run, ";handler", "[incomplete: callers on another stack]")).isGreaterThan(0.9);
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
        return sandbox.sh(build + " && pugmark record -q -F 2000 -e cpu-clock:u --call-graph auto ./app && pugmark export --format folded").succeeded();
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
