package dev.pugmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which of this machine's files a name in a recording or in debug information leads to. */
class PassingOnTest {
    @TempDir
    Path folder;

    @Test
    void someoneElsesRecordingPullsNoLocalCodeIntoAPage() throws IOException {
        Path program = Programs.build(folder, "work");
        Path recording = Programs.recordingFromElsewhere(program);

        Run unasked = Pugmark.run("view", "-i", recording, "-o", "-").succeeded();
        assertThat(unasked.out()).contains("\"leaf\"").doesNotContain("\"instructions\":");
        assertThat(unasked.err()).contains("the code of " + program + " is left out", "--symfs");

        Run asked = Pugmark.run("view", "-i", recording, "--symfs", folder, "-o", "-")
                .succeeded();
        assertThat(asked.out()).contains("\"instructions\":");
        assertThat(asked.err())
                .contains("the disassembly of 1 function from work")
                .doesNotContain("the code of");
    }

    @Test
    void hiddenFilesOfAHomeStayOut() throws IOException {
        Files.writeString(folder.resolve(".private.py"), "secret\n");
        Files.writeString(folder.resolve("plain.h"), "plain\n");
        Path recording = recordLinesOf(folder + "/.private.py", folder + "/plain.h");
        ProcessBuilder builder = new ProcessBuilder(Pugmark.command("archive", "--list", "-i", recording));
        builder.directory(folder.toFile()).environment().put("HOME", folder.toString());
        assertThat(Run.of(builder).succeeded().out()).contains("plain.h").doesNotContain(".private.py");
    }

    @Test
    void aFileOfTheSameNameIsNotTakenForAnotherSilently() throws IOException {
        Files.writeString(folder.resolve("string.h"), "the project's own\n");
        Files.writeString(folder.resolve("util.c"), "one of two\n");
        Path recording = recordLinesOf("/usr/include/string.h", "/gone/net/util.c", "/gone/disk/util.c");
        Run run = Pugmark.run("annotate", "-i", recording, "main", "--source-dir", folder)
                .succeeded();
        assertThat(run.out()).contains("string.h:1", "one of two").doesNotContain("the project's own");
        assertThat(run.err()).contains("(/gone/disk/util.c, /gone/net/util.c): they end alike");
    }

    /** Records a program whose debug information names the first line of each of these files. */
    private Path recordLinesOf(String... files) throws IOException {
        StringBuilder source = new StringBuilder("volatile long n;\nint main(void) { while (n < 20000000) {\n");
        List.of(files).forEach(file -> source.append("#line 1 \"" + file + "\"\nn++;\n"));
        Files.writeString(folder.resolve("main.c"), source + "}}\n");
        Run.in(folder, Prerequisites.tool("gcc"), "-g", "main.c", "-o", "main").succeeded();
        return Programs.recordWithPerf(folder, "perf.data", "./main");
    }
}
