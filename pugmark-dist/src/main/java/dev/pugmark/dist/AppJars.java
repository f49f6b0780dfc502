package dev.pugmark.dist;

import dev.pugmark.cli.Main;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/**
 * Readies the jars in APP/lib for a quick start, and writes APP/pugmark.jar, whose manifest lists them, and APP/training. A class path of
 * {@code lib/*} would have the file system's order, and an AOT cache holds for one order only.
 */
public final class AppJars {
    private AppJars() {}

    /** The argument is APP. */
    public static void main(String[] args) throws IOException {
        Path app = Path.of(args[0]);
        StringJoiner classPath = new StringJoiner(" ");
        for (String name : jarsIn(app.resolve("lib"))) {
            if (name.startsWith("picocli-")) {
                JarUpgrade.upgrade(app.resolve("lib").resolve(name));
            } else if (name.startsWith("duckdb_jdbc-")) {
                JarSplit.split(app.resolve("lib").resolve(name));
            } else if (name.startsWith("xz-")) {
                // With a sealed package in an AOT cache, the JVM fails to start once the jars have been moved.
                dropFromManifest(app.resolve("lib").resolve(name), "Sealed");
            } else if (name.startsWith("zstd-jni-")) {
                // Its classes for Java 22 link some thirty foreign calls at each start; those for JNI need none.
                dropFromManifest(app.resolve("lib").resolve(name), "Multi-Release");
            }
            classPath.add("lib/" + name);
        }
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.put(Attributes.Name.MAIN_CLASS, Main.class.getName());
        attributes.put(Attributes.Name.CLASS_PATH, classPath.toString());
        new JarOutputStream(Files.newOutputStream(app.resolve("pugmark.jar")), manifest).close();
        Training.write(app);
    }

    private static void dropFromManifest(Path file, String attribute) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(file)) {
            Path manifest = jar.getPath(JarFile.MANIFEST_NAME);
            Files.writeString(manifest, Files.readString(manifest).replaceAll(attribute + ": true\\R", ""));
        }
    }

    /** Ours come first: a class that is not in the cache is most often one of those, and jars are opened in order. */
    private static List<String> jarsIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> folder.relativize(file).toString())
                    .filter(name -> name.endsWith(".jar"))
                    .sorted(Comparator.comparing((String name) -> !name.startsWith("pugmark-"))
                            .thenComparing(Comparator.naturalOrder()))
                    .toList();
        }
    }
}
