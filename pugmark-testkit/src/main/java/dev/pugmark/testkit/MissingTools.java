package dev.pugmark.testkit;

import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Recognises a tool's complaint that a helper of its own is missing. Only the tool knows where it looks for those. */
public final class MissingTools {
    private static final Pattern COMPLAINT = Pattern.compile(
            String.join(
                    "|",
                    // Shells, and programs that run another.
                    "(?m)^(?!pugmark)\\S+: (line )?\\d+: (exec: )?[\\w+.-]+: (command )?not found",
                    "^(env|timeout|setpriv|unshare|taskset|nice): .*(execute |command |')[\\w+.-]+'?: No such file",
                    // Compilers' passes, assemblers and linkers.
                    "fatal error: cannot execute \\S+",
                    "cannot find .ld.",
                    "invalid linker name in argument",
                    "Executable \"[^\"]+\" doesn't exist",
                    "unable to execute command: No such file",
                    "linker `[^`]+` not found",
                    "unrecogni[sz]ed emulation mode",
                    "LLVMgold\\.so: (error loading|could not load|cannot open)",
                    // The C and C++ libraries, for this or another architecture.
                    "fatal error: '?((sys|bits|gnu|asm|linux)/\\S+\\.h|(std\\w+|string|unistd|pthread|signal|setjmp|time|fcntl|dlfcn|math|errno|sched)\\.h|[a-z_]+)"
                            + "('? file not found|: No such file)",
                    "(cannot (find|open)|unable to find library|library not found:) (-l)?(\\w*crt\\w*\\.o|c|m|gcc\\w*|stdc\\+\\+|c\\+\\+)(?![\\w.])"));

    private MissingTools() {}

    public static Optional<String> complaintIn(String standardError) {
        return COMPLAINT
                .matcher(standardError)
                .results()
                .map(MatchResult::group)
                .findFirst();
    }
}
