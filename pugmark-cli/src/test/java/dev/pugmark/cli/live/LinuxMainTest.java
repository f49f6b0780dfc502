package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinuxMainTest {
    @Test
    void aLongTraceGetsItWithoutAFlag(@TempDir Path folder) throws IOException {
        Path file = Files.copy(Prerequisites.corpus("intel-pt/static-c/perf.data"), folder.resolve("data"));
        assertThat(file.toFile().setWritable(true)).isTrue();
        List<String> words = List.of("view", "-i", file.toString());
        assertThat(LinuxMain.repaysOptimising(words)).isFalse();
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(50 << 20);
        }
        assertThat(LinuxMain.repaysOptimising(words)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "report -i FILE, 300, false",
        "report -i FILE, 301, true",
        "sql --input=FILE, 301, true",
        "report -i FOLDER, 301, true",
        "report -i /dev/null --vmlinux FILE, 301, false",
        "record -- cat -i FILE, 301, false",
        "export --format=bolt -i FILE, 2048, false",
        "export --format llvm-sample -i FILE, 2049, true",
        "flow -i FILE, 1, false",
        "flow --pt FILE, 50, true",
        "flow --pt FILE --format count, 50, false",
        "script --itrace=b -i FILE, 50, true",
        "flow -i -, 0, true",
        "flow -i FILE -k vmlinux, 50, false",
        "flow -i FILE -k vmlinux --kcore kcore, 50, true",
        "report -i, 0, false"
    })
    void onlyLongWorkGetsTheOptimisingCompiler(String command, long mebibytes, boolean gets, @TempDir Path folder)
            throws IOException {
        Path file = folder.resolve("data");
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(mebibytes << 20);
        }
        List<String> words = Stream.of(command.split(" "))
                .map(word -> word.replace("FILE", file.toString()).replace("FOLDER", folder.toString()))
                .toList();
        assertThat(LinuxMain.repaysOptimising(words)).isEqualTo(gets);
    }
}
