package dev.pugmark.analysis.diff;

import dev.pugmark.machine.image.Image;
import dev.pugmark.stack.frame.Frame;
import java.util.regex.Pattern;

/** A function's name without what changes from build to build. */
final class StableName {
    /** What compilers add to the copies and parts of a function, as a symbol has it and as it is demangled. */
    private static final Pattern CLONE = Pattern.compile(
            "( \\[clone [^]]*+]|\\.(cold|isra|constprop|part|lto_priv|llvm|__uniq|localalias|specialized)(\\.\\d++)?(?=[.@]|$)|@@?[A-Z][\\w.]*+$)");

    /** The numbers and addresses in the names of a JVM's hidden classes. */
    private static final Pattern HIDDEN_CLASS = Pattern.compile("(?<=\\$\\$Lambda)\\$\\d++|[/.]0x\\p{XDigit}{8,}+");

    /** The version in a library's name, and the process in that of a heap of generated code. */
    private static final Pattern VERSION =
            Pattern.compile("(?<=\\.so)[.\\d]++|-[.\\d]+(?=\\.(so|map|dump))| tid \\d++");

    /** A function that is named by its place moves with every edit above it. */
    private static final Pattern PLACE = Pattern.compile("(?<=\\{lambda|\\{unnamed type) at [\\d:]++|:\\d++(?=\\)$)");

    private StableName() {}

    /** Its binary is no part of it, as two builds are seldom called the same. But the kernel's memcpy is not libc's. */
    static String of(Frame frame) {
        String function = frame.function();
        if (function == null) {
            return VERSION.matcher(frame.displayName()).replaceAll("");
        }
        boolean isKernel =
                frame instanceof Frame.Code at && at.location().image().kind() == Image.Kind.KERNEL;
        return of(function) + (isKernel ? " [kernel]" : "");
    }

    static String of(String function) {
        return HIDDEN_CLASS
                .matcher(CLONE.matcher(PLACE.matcher(function).replaceAll("")).replaceAll(""))
                .replaceAll("");
    }
}
