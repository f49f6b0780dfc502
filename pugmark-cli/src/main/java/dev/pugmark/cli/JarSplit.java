package dev.pugmark.cli;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Locale;
import java.util.zip.*;

/**
 * A step of the build. DuckDB's jar holds a native library of 70 MB for each platform, and would unpack one at every
 * start. Without them, it loads the one that lies beside it.
 */
public final class JarSplit {
    private static final String LIBRARY = "libduckdb_java.so_";

    private JarSplit() {}

    /** The arguments are the jar, and the copy to write. */
    public static void main(String[] args) throws IOException {
        Path copy = Path.of(args[1]);
        try (ZipFile jar = new ZipFile(args[0]);
                ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(copy))) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                try (InputStream in = jar.getInputStream(entry)) {
                    if (entry.getName().equals(LIBRARY + platform())) {
                        Files.copy(in, copy.resolveSibling(entry.getName()));
                    } else if (!entry.getName().startsWith(LIBRARY)) {
                        out.putNextEntry(new ZipEntry(entry.getName()));
                        in.transferTo(out);
                    }
                }
            }
        }
    }

    private static String platform() {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String cpu = System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
        return (system.startsWith("mac") ? "macos" : system.startsWith("windows") ? "windows" : system) + "_" + cpu;
    }
}
