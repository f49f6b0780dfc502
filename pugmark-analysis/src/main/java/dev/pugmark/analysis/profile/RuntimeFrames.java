package dev.pugmark.analysis.profile;

import dev.pugmark.base.text.ShortName;
import java.util.regex.Pattern;

/** Tells a program's own functions from those of the system and of its language's runtime. */
public final class RuntimeFrames {
    private static final Pattern BINARY = Pattern.compile(
            "(lib(c|m|pthread|gcc_s|stdc\\+\\+|c\\+\\+|c\\+\\+abi|unwind|jvm|jli|java|nio|net|zip|jimage|node|coreclr)|ld)[.-].*"
                    + "|(lib)?python[\\d.].*|node|\\[vdso]");

    private static final Pattern NAME = Pattern.compile(
            "(java|jdk|sun|runtime)\\..*|.*\\$\\$Lambda.*|_start|__libc_start_(call_)?main.*|<?(std|core|alloc|__gnu_cxx)::.*|.*@plt");

    private RuntimeFrames() {}

    public static boolean has(FunctionLabel frame) {
        return frame.kind() == FunctionLabel.Kind.KERNEL
                || BINARY.matcher(frame.binary()).matches()
                || NAME.matcher(frame.name().contains("std::") ? ShortName.bare(frame.name()) : frame.name())
                        .matches()
                // A JVM's stubs.
                || (frame.kind() == FunctionLabel.Kind.JIT
                        && !frame.name().contains(".")
                        && !frame.name().contains(":"));
    }

    /** As a programmer would call it, without what the C library puts before its names. */
    public static String plainName(FunctionLabel frame) {
        String name = frame.kind() == FunctionLabel.Kind.UNNAMED ? frame.name() : ShortName.bare(frame.name());
        return frame.binary().startsWith("libc.") ? name.replaceFirst("^(__GI_)?(_*libc)?_*", "") : name;
    }
}
