package dev.pugmark.e2e;

import static dev.pugmark.testkit.Recordings.KERNEL;
import static dev.pugmark.testkit.Recordings.USER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.api.Recording;
import dev.pugmark.api.Sample;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.TracepointRecordings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tracepoints' fields in report, script, SQL and the library. */
class TracepointsTest {
    private static final long TEXT = 0xffffffff81000000L;
    private static final String ENTER = "raw_syscalls:sys_enter";
    private static final String EXIT = "raw_syscalls:sys_exit";
    private static final String TIMER = "timer:hrtimer_start";

    @TempDir
    Path folder;

    private Path file = Path.of("");

    @BeforeEach
    void record() throws IOException {
        String id = "aa".repeat(20);
        Files.writeString(
                folder.resolve(id + "-" + Long.toHexString(TEXT) + ".kallsyms"),
                "%x T _text\n%x T tick\n%x T wake\n%x T _etext\n"
                        .formatted(TEXT, TEXT + 0x100, TEXT + 0x200, TEXT + 0x300));
        TracepointRecordings traced = new TracepointRecordings()
                .define(ENTER, "\"NR %ld (%lx)\", REC->id, REC->args[1]", "long id:8", "unsigned long args[2]:16")
                .define(EXIT, "\"NR %ld = %ld\", REC->id, REC->ret", "long id:8", "long ret:8")
                .define(
                        TIMER,
                        "\"function=%ps mode=%s\", REC->function, __print_symbolic(REC->mode, { MODE_ABS, \"ABS\" })",
                        "void * function:8",
                        "unsigned long call_site:8",
                        "int mode:4")
                .define("net:packet", "\"%s\", in_kernel(REC->ports)", "__u16 ports[2]:4", "__data_loc s32[] sizes:4")
                .define("net:address", "\"%s\", __print_hex(REC->mac, 3)", "unsigned char mac[4]:4");
        traced.file.mmap(KERNEL, -1, TEXT, 0x1000, TEXT, "[kernel.kallsyms]_text", id);
        traced.file.mmap(USER, 32, 0x8048000, 0x1000, 0, "/i386");
        long time = 2_000_000_000;
        traced.hit(ENTER, time++, 0, 7, 1, 257L, -100L, 0xabL).hit(EXIT, time++, 0, 7, 1, 257L, -2L);
        traced.hit(EXIT, time++, 0, 7, 1, 0L, 5L).hit(EXIT, time++, 0, 7, 1, 0L, 5L);
        traced.hit(EXIT, time++, 0, 32, 1, 3L, 5L);
        for (long function : new long[] {0x100, 0x200, 0x200, 0x200}) {
            traced.hit(TIMER, time++, 0, 7, 1, TEXT + function, TEXT + 0x108, 0);
        }
        traced.hit("net:packet", time++, 0, 7, 1, (short) 80, (short) 50_000, 8 << 16 | 16, -1, 9);
        traced.hit("net:address", time, 0, 7, 1, new byte[] {1, 0, (byte) 0xfe, 4});
        file = traced.writeTo(folder.resolve("perf.data"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            trace                     | 50.00% NR 0 = 5
            trace                     | 75.00% function=wake mode=0x0
            function                  | 75.00% wake
            hrtimer_start.function/raw | 25.00% 0xffffffff81000100
            call_site                 | 100.00% tick+0x8
            syscall,error             | 25.00% openat ENOENT
            syscall                   | 75.00% read
            comm,ret                  | 25.00% :7 -2
            """)
    void reportSortsByThem(String keys, String row) {
        assertThat(run("report", "--no-children", "-g", "none", "--sort", keys)).contains(row);
    }

    @Test
    void anUnknownKeyListsTheFields() {
        assertThat(Pugmark.run("report", "-i", file, "--sort", "nothing").err()).contains("a field: id, args, ret");
    }

    @Test
    void scriptFollowsTheFormatOrPrintsArrays() {
        assertThat(run("script", "-F", "trace"))
                .contains("NR 257 (ab)", "function=tick mode=0x0", "ports=[80,50000] sizes=[-1,9]", "01 00 fe");
    }

    @Test
    void sqlHasArraysAndNames() {
        assertThat(run(
                        "sql",
                        "--format",
                        "csv",
                        "select max(fields ->> '$.args[1]'), max(fields ->> 'error'), max(fields ->> 'function_symbol'),"
                                + " max(fields ->> 'function'), max(fields ->> '$.mac[2]') from samples"))
                .contains("171,ENOENT,wake,0xffffffff81000200,254");
    }

    @Test
    void theLibraryHasThemTyped() {
        try (Recording recording = Recording.open(file, folder)) {
            assertThat(recording.samples().map(Sample::fields))
                    .contains(
                            Map.of("id", 257L, "ret", -2L, "syscall", "openat", "error", "ENOENT"),
                            Map.of("ports", List.of(80L, 50_000L), "sizes", List.of(-1L, 9L)));
        }
    }

    private List<String> run(Object... words) {
        return Pugmark.run(Stream.concat(Stream.of(words), Stream.of("-i", file, "--symfs", folder))
                        .toArray())
                .succeeded()
                .lines()
                .stream()
                .map(line -> line.strip().replaceAll(" +", " "))
                .toList();
    }
}
