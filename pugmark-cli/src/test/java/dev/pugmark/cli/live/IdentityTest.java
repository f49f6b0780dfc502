package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which file ran. Each program spends its time in {@code ran}, and its successors must never lend it their names. */
class IdentityTest {
    /** {@code build OUT NAME FLAG...} puts the hot function first; {@code SWAP=1} puts it last, at the same size. */
    private static final String TOOLS = """
            set -e
            export HOME=$PWD
            ID=-Wl,--build-id=0x00112233445566778899aabbccddeeff00112233 NONE=-Wl,--build-id=none
            build() {
                hot="__attribute__((noinline)) void $2(void) { for (volatile long i = 0; i < 100000000; i++); }"
                idle='void idle(void) { __asm__(".skip 600, 0x90"); }'
                [ -z "$SWAP" ] && echo "$hot $idle" >p.c || echo "$idle $hot" >p.c
                echo "int main(void) { $2(); return 0; }" >>p.c
                gcc -O1 -fno-toplevel-reorder p.c -o "$1" "${@:3}"
            }
            rec() { pugmark record -q -e cpu-clock:u "$@"; }
            # A cold JVM on a busy machine can take longer to begin than a program lives.
            begun() { rec sh -c "until [ -e perf.data ]; do sleep 0.05; done; sleep 0.1; $1"; }
            perfrec() { perf record -q --no-bpf-event -e cpu-clock:u "$@"; }
            names() { pugmark script -F ip,sym "$@" | awk '{print $2}' | sort -u; }
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                // The same id with the code moved, however the recording arrives.
                "build app ran $ID; rec ./app; SWAP=1 build app ran $ID; names",
                "build app ran $ID; rec -o - ./app >piped; SWAP=1 build app ran $ID; names -i - <piped",
                "build app ran $ID; rec -z ./app; SWAP=1 build new ran $ID; cp -p new app; cp perf.data c; names -i c",
                "build app ran $ID; SWAP=1 build new ran $ID; begun './app; mv new app; ./app'; names",
                "build app ran $ID; SWAP=1 build new ran $ID; begun './app; mv new app; ./app';"
                        + " pugmark archive -o a.zip; rm -r app cache; names -i a.zip",
                "build app ran $ID; perfrec ./app; SWAP=1 build app ran $ID; names",
                "build app ran $ID; rec ./app; mkdir s; SWAP=1 build s/app ran $ID -g; rm app; names --symfs s",
                // No id.
                "build app ran $NONE; rec --call-graph auto sh -c 'sleep 0.5; ./app; rm app'; names",
                "build app ran $NONE; rec ./app; build new idle2 $NONE; cp new app; names",
                "build app ran $NONE; rec -N ./app; mkdir -p s/t; mv app s/t/renamed; names --symfs s",
                // The fuller copy, and damaged ones.
                "build full ran; strip full -o app; rec -o full.data ./full; rec ./app; rm full app; names",
                "build app ran; rec ./app; for f in cache/*.elf; do sed -i s/ran/bad/ $f; done; rec ./app; rm app; names",
                // What is there under another name.
                "build app ran; perfrec -N ./app; mkdir s; mv app s/renamed; names --symfs s",
                "build app ran -g; perfrec -N ./app; mkdir s; objcopy --only-keep-debug app s/app; rm app; names --symfs s",
                "build full ran -g; strip full -o app; rec ./app; mkdir s; objcopy --only-keep-debug full s/x.sym; names --symfs s",
                // A file that has only been linked or read is still the one.
                "build app ran $NONE; perfrec -o - ./app >piped; ln app twin; names -i - <piped"
            })
    void theFileThatRanGivesTheNames(String script) {
        assertThat(run(script).lines()).contains("ran").doesNotContain("idle", "idle2", "bad");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            quoteCharacter = '"',
            value = {
                "build app ran $ID; rec -N ./app; SWAP=1 build app ran $ID; names # not the code that ran",
                "build app ran $ID; perfrec -N ./app; SWAP=1 build app ran $ID; names # BOLT keep",
                "build app ran $NONE; rec -N ./app; build app idle2 $NONE; names # has changed",
                "build app ran; perfrec -o - ./app >piped; build new idle2; cp new app; names -i - <piped # has changed",
                "build app ran; build new idle2; perfrec -o - ./app >p; cp -p new app; gzip p; names -i p.gz # has changed",
                "build app ran; perfrec -B ./app; build app idle2; cp perf.data c; names -i c # --symfs /",
                "build app ran; build new idle2; perfrec sh -c './app; cp new app'; cp perf.data c; names -i c # replaced while",
                "build app ran; build new idle2; perfrec sh -c './app; mv new app'; pugmark archive -o a.zip; names -i a.zip # replaced while",
                "build app ran; rec ./app; rm app; for f in cache/*.elf; do sed -i s/ran/idl/ $f; done; names # is damaged"
            })
    void aSuccessorGivesNoNamesAndTheReasonIsTold(String script, String reason) {
        Run run = run(script);
        assertThat(run.lines()).contains("[unknown]").doesNotContain("ran", "idle", "idle2", "idl");
        assertThat(run.err()).contains(reason);
    }

    @Test
    void anExactCopyWinsOverAFileWithTheSameCode() {
        Run run = run("build app ran $NONE; rec -N ./app; mkdir s; mv app s/renamed; build s/app idle2 $NONE;"
                + " names --symfs s");
        assertThat(run.lines()).contains("ran").doesNotContain("idle2");
    }

    @Test
    void aProgramInMemoryAloneIsKept() throws IOException {
        Files.writeString(folder.resolve("load.c"), """
                #define _GNU_SOURCE
                #include <fcntl.h>
                #include <sys/mman.h>
                #include <sys/sendfile.h>
                #include <unistd.h>
                int main(int count, char **words) {
                    int memory = memfd_create("app", 0);
                    sendfile(memory, open("app", O_RDONLY), 0, 1 << 20);
                    unlink("app");
                    return fexecve(memory, words, environ);
                }
                """);
        assertThat(run("build app ran $NONE; gcc load.c -o load; begun ./load; names")
                        .lines())
                .contains("ran");
    }

    @Test
    void aProcessWhoseMainThreadHasLeftStillHasItsMappings() throws IOException {
        Files.writeString(folder.resolve("left.c"), """
                #include <pthread.h>
                void *ran(void *unused) { for (;;); }
                int main(void) { pthread_t other; pthread_create(&other, 0, ran, 0); pthread_exit(0); }
                """);
        assertThat(run("gcc -pthread left.c -o app; ./app & pid=$!; trap 'kill $pid' EXIT;"
                                + " until grep -q zombie /proc/$pid/status; do sleep 0.01; done; rec -p $pid sleep 0.2; names")
                        .lines())
                .contains("ran");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rec -N", "perfrec -N"})
    void aContainersBinaryWithoutAnIdIsFoundInsideIt(String recorder) {
        Prerequisites.require(
                Run.in(folder, Prerequisites.tool("unshare"), "-m", "true").status() == 0,
                "no mount namespace can be made here");
        Run run = run(
                "mkdir in; build in/app idle2 $NONE; echo 'void ran(void) { for (;;); } int main(void) { ran(); }' >l.c;"
                        + " gcc $NONE l.c -o app; unshare -m sh -c 'mount -t tmpfs none in; cp app in; exec in/app' & pid=$!;"
                        + " trap 'kill $pid' EXIT; until grep -q in/app /proc/$pid/maps; do sleep 0.01; done; "
                        + recorder + " -p $pid sleep 0.2; names");
        assertThat(run.lines()).contains("ran").doesNotContain("idle", "idle2");
    }

    @Test
    void aDamagedKallsymsIsNotUsedAndIsReplaced() {
        Sandbox.requirePrivileges();
        Run run = run(
                "pugmark record -q -- dd if=/dev/zero of=/dev/null count=300000 2>/dev/null;"
                        + " sed -i 's/ [tT] / t spoilt_/; s/spoilt__text/_text/' cache/*.kallsyms; names; pugmark record -q true; grep -c spoilt_ cache/*.kallsyms || true");
        assertThat(run.lines()).noneMatch(name -> name.startsWith("spoilt_")).contains("vfs_read", "0");
    }

    @Test
    void aKallsymsOfAnotherBuildIsRefusedOnAnyMachine() {
        Sandbox.requirePrivileges();
        Run run = run(
                "pugmark record -q -- dd if=/dev/zero of=/dev/null count=300000 2>/dev/null; cat /proc/kallsyms >own;"
                        + " sed 's/ T schedule$/ T other/; s/ T vfs_write$/ T schedule/' own >other; names --kallsyms own;"
                        + " ! pugmark script --kallsyms other; pugmark script --kallsyms other --force >/dev/null");
        assertThat(run.lines()).contains("vfs_read");
        assertThat(run.err()).contains("cannot be the recorded kernel's: its schedule", "--force", "may be wrong");
    }

    private Run run(String script) {
        for (String tool : List.of("gcc", "perf", "strip", "objcopy", "gzip")) {
            Prerequisites.tool(tool);
        }
        return new Sandbox(folder).sh(TOOLS + script).succeeded();
    }
}
