package dev.pugmark.dist;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The AOT cache leaves out classes compiled for Java 5, as picocli's are, and loading
 * them from the jar takes longer than a small report. This puts a jar's classes in Java 8's format.
 */
final class JarUpgrade {
    private JarUpgrade() {}

    /** Rewrites a jar, of which a copy must be on the class path. */
    static void upgrade(Path file) throws IOException {
        try (FileSystem jar = FileSystems.newFileSystem(file);
                Stream<Path> entries = Files.walk(jar.getPath("/"))) {
            for (Path entry :
                    entries.filter(path -> path.toString().endsWith(".class")).toList()) {
                Files.write(entry, upgraded(Files.readAllBytes(entry)));
            }
        }
    }

    private static byte[] upgraded(byte[] original) {
        ClassModel model = ClassFile.of().parse(original);
        if (model.majorVersion() >= ClassFile.JAVA_7_VERSION) {
            return original;
        }
        ClassTransform newVersion = (builder, element) -> builder.with(
                element instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0) : element);
        // Passing the code through makes the stack maps that the newer format needs.
        return ClassFile.of(
                        ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
                        ClassFile.ClassHierarchyResolverOption.of(
                                ClassHierarchyResolver.ofResourceParsing(ClassLoader.getSystemClassLoader())))
                .transformClass(
                        model, newVersion.andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL)));
    }
}
