package dev.pugmark.linux.record;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.Live;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JvmAttachTest {
    /** Gives its signal thread the name that JDK 26 does; only a process itself may. */
    private static final String RENAMED = """
            import java.nio.file.*;
            public class Renamed {
                public static void main(String[] args) throws Exception {
                    for (String id : new java.io.File("/proc/self/task").list()) {
                        Path comm = Path.of("/proc/self/task", id, "comm");
                        if (Files.exists(comm) && Files.readString(comm).startsWith("Signal ")) {
                            Files.writeString(comm, "Signal ..atcher");
                            System.out.write('!');
                        }
                    }
                    System.out.close();
                    System.in.read();
                }
            }
            """;

    @Test
    void aJvmThatShortensThreadNamesInTheMiddleIsAsked(@TempDir Path folder) throws IOException {
        Live.requirePerfEvents();
        Path source = Files.writeString(folder.resolve("Renamed.java"), RENAMED);
        Process jvm = Run.start(new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java", "-XX:TieredStopAtLevel=1", source.toString()));
        int pid = (int) jvm.pid();
        Path map = Path.of("/tmp/perf-" + pid + ".map");
        try {
            assertThat(jvm.getInputStream().read()).isEqualTo('!');
            assertThat(new JvmAttach(pid, pid).writeCodeMap()).isNull();
            assertThat(map).content().contains("java.lang.String");
        } finally {
            jvm.destroy();
            Files.deleteIfExists(map);
        }
    }
}
