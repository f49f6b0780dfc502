package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeOptionsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"8,10,0", "10,22,2", "12,16,1", "12,17,2", "13,12,1", "13,13,2", "26,0,2"})
    void aVersionGetsOnlyWhatItAcceptsHoweverItIsNamed(int major, int minor, int accepted) throws IOException {
        Path bin = Files.createDirectories(folder.resolve("bin"));
        Path node = Files.createFile(bin.resolve("node"));
        Files.writeString(
                Files.createDirectories(folder.resolve("include/node")).resolve("node_version.h"),
                "#define NODE_MAJOR_VERSION " + major + "\n#define NODE_MINOR_VERSION " + minor + "\n");
        Path script = Files.writeString(folder.resolve("run.sh"), "#!/bin/sh\nPATH=" + bin + ":$PATH npm test\n");
        assertThat(List.of(
                        NodeOptions.forCommand(List.of("make"), "/none:" + bin),
                        NodeOptions.forCommand(List.of(node.toString(), "a.js"), ""),
                        NodeOptions.forCommand(List.of("sh", "-c", "cd x;'" + node + "' a.js"), ""),
                        NodeOptions.forCommand(List.of("sh", script.toString()), "")))
                .allSatisfy(options -> assertThat(options.split("--", -1)).hasSize(accepted + 1));
    }
}
