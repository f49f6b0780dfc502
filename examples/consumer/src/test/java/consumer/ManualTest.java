package consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs each Java block of the manual as it is printed. A text block right after one is part of its output. */
class ManualTest {
    private static final Path CHECKOUT = Path.of("../..").toAbsolutePath().normalize();
    private static final Pattern EXAMPLE = Pattern.compile("(?s)```java\n(.*?)```(?:\n\n```text\n(.*?)```)?");

    @TempDir
    Path folder;

    private List<String> onClassPath;
    private List<String> onModulePath;

    @BeforeEach
    void layOutWhatTheExamplesName() throws IOException {
        String libraries = Files.readString(Path.of("target/libraries"));
        onClassPath = List.of("-cp", libraries + File.pathSeparator + folder);
        onModulePath = List.of("-cp", folder.toString(), "-p", libraries, "--add-modules", "dev.pugmark.linux");
        Files.createDirectory(folder.resolve("examples"));
        for (String name : List.of("examples/primes", "examples/primes.data.zst")) {
            Files.copy(CHECKOUT.resolve(name), folder.resolve(name));
        }
        Files.copy(CHECKOUT.resolve("pugmark-cli/src/test/resources/stored/trace.pug"), folder.resolve("pt.data"));
    }

    @TestFactory
    List<DynamicTest> theExamplesRun() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        for (String page : List.of("README.md", "docs/library.md")) {
            int before = tests.size();
            for (Matcher found = EXAMPLE.matcher(Files.readString(CHECKOUT.resolve(page))); found.find(); ) {
                String source = found.group(1);
                String output = found.group(2);
                tests.add(dynamicTest(page + " " + (tests.size() - before + 1), () -> check(source, output)));
            }
            assertTrue(tests.size() > before, page + " has no example");
        }
        return tests;
    }

    @Test
    void theModulesHideWhatIsNotApi() throws IOException {
        String complaint = compile("dev.pugmark.binary.elf.ElfFile a; dev.pugmark.linux.sys.Kernel b; void main() {}");
        assertTrue(complaint.contains("dev.pugmark.binary.elf is not visible"), complaint);
        assertTrue(complaint.contains("dev.pugmark.linux.sys is not visible"), complaint);
    }

    private void check(String source, String expected) throws IOException, InterruptedException {
        assertEquals("", compile(source));
        for (String output : List.of(
                run(onClassPath, "ALL-UNNAMED"),
                run(onModulePath, "dev.pugmark.core,dev.pugmark.linux,com.github.luben.zstd_jni"))) {
            assertTrue(expected == null ? !output.isBlank() : output.contains(expected), output);
            assertFalse(output.contains("WARNING"), output);
        }
    }

    /** On the module path, so that an example can use only the API. Returns the compiler's messages. */
    private String compile(String source) throws IOException {
        List<String> arguments = new ArrayList<>(onModulePath);
        arguments.add(Files.writeString(folder.resolve("Example.java"), source).toString());
        ByteArrayOutputStream messages = new ByteArrayOutputStream();
        ToolProvider.getSystemJavaCompiler().run(null, messages, messages, arguments.toArray(String[]::new));
        return messages.toString();
    }

    private String run(List<String> paths, String nativeAccess) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(paths);
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "--enable-native-access=" + nativeAccess, "Example"));
        Path output = folder.resolve("output");
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertTrue(process.waitFor(2, TimeUnit.MINUTES), "it did not end");
        } finally {
            process.destroyForcibly();
        }
        assertEquals(0, process.exitValue(), Files.readString(output));
        return Files.readString(output);
    }
}
