package dev.pugmark.linux.hotspot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.runtime.LoadedLibrary;
import dev.pugmark.linux.runtime.ProcessMemory;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class FreshnessTest {
    @TempDir
    Path folder;

    @Test
    @Timeout(120)
    void aJvmThatUnloadedClassesBeforeItWasFirstReadGivesEarlierSamplesNoNames() throws Exception {
        Path source = Files.writeString(folder.resolve("Unloads.java"), """
                void main() throws Exception {
                    java.lang.reflect.Proxy.newProxyInstance(
                            new ClassLoader() {}, new Class<?>[] {Runnable.class}, (_, _, _) -> null);
                    System.gc();
                    IO.println();
                    System.in.read();
                }""");
        long sampled = System.nanoTime();
        Process jvm = Run.start(new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java", "-XX:+UseSerialGC", source.toString()));
        int pid = (int) jvm.pid();
        try {
            assertThat(jvm.getInputStream().read()).isEqualTo('\n');

            assertThat(verdict(pid, sampled)).isEqualTo(Freshness.Verdict.SUSPECT);
        } finally {
            jvm.destroy();
        }
    }

    private static Freshness.Verdict verdict(int pid, long sampled) throws IOException {
        try (ProcessMemory memory = new ProcessMemory(pid)) {
            VmTables tables = new VmTables(memory, new LoadedLibrary(memory, HotSpot.libraryBase(pid)));
            Freshness freshness = new Freshness(memory, tables);
            freshness.beginSample(sampled, sampled);
            Freshness.Reading reading = new Freshness.Reading();
            freshness.noteFirstRead(reading);
            return freshness.judge(reading, false);
        }
    }
}
