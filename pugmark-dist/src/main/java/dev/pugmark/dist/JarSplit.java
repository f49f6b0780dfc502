package dev.pugmark.dist;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.Locale;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * DuckDB's jar holds a native library of 70 MB for each platform, and would unpack one at every start. Without them, it
 * loads the one that lies beside it.
 */
final class JarSplit {
    private static final String LIBRARY = "libduckdb_java.so_";

    private JarSplit() {}

    /** Takes the libraries out of the jar, and puts this platform's beside it. */
    static void split(Path file) throws IOException {
        Path copy = file.resolveSibling("split");
        try (ZipFile jar = new ZipFile(file.toFile());
                ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(copy))) {
            for (ZipEntry entry : Collections.list(jar.entries())) {
                try (InputStream in = jar.getInputStream(entry)) {
                    if (entry.getName().equals(LIBRARY + platform())) {
                        Files.copy(in, file.resolveSibling(LIBRARY + platform()));
                        // Classes from an AOT cache that has been moved do not know where their jar is. Under this
                        // name the library is found on java.library.path.
                        Files.createSymbolicLink(
                                file.resolveSibling(System.mapLibraryName("duckdb_java")),
                                Path.of(LIBRARY + platform()));
                    } else if (!entry.getName().startsWith(LIBRARY)) {
                        out.putNextEntry(new ZipEntry(entry.getName()));
                        in.transferTo(out);
                    }
                }
            }
        }
        Files.move(copy, file, StandardCopyOption.REPLACE_EXISTING);
    }

    private static String platform() {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String cpu = System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
        return (system.startsWith("mac") ? "macos" : system.startsWith("windows") ? "windows" : system) + "_" + cpu;
    }
}
