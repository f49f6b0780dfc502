package dev.pugmark.linux.sys;

import dev.pugmark.PugmarkException;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;

/**
 * The machine that this runs on.
 *
 * @param machine the name that {@code uname -m} prints
 */
public record Platform(String machine, Architecture architecture, Architecture.SystemCalls calls) {
    public static Platform current() {
        String system = System.getProperty("os.name", "");
        String processor = System.getProperty("os.arch", "");
        if (!system.equals("Linux")) {
            throw new PugmarkException("counting and recording need Linux, and this is " + system);
        }
        Architecture arch = Architectures.named(processor);
        Architecture.SystemCalls calls = arch == null ? null : arch.systemCalls();
        if (arch == null || calls == null) {
            throw new PugmarkException("counting and recording are not built for " + processor
                    + "; record with perf there, and open its file with Pugmark");
        }
        // Java's names are those of uname, but for this one.
        return new Platform(processor.equals("amd64") ? arch.name() : processor, arch, calls);
    }

    long plainRequest(int number) {
        return (calls.threeDirectionBits() ? 1L << 29 : 0) | '$' << 8 | number;
    }

    long readRequest(int number, int size) {
        return (calls.threeDirectionBits() ? 2L << 29 : 2L << 30) | (long) size << 16 | '$' << 8 | number;
    }

    long writeRequest(int number, int size) {
        return (calls.threeDirectionBits() ? 4L << 29 : 1L << 30) | (long) size << 16 | '$' << 8 | number;
    }
}
