package dev.pugmark.linux.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.linux.sys.Limit;
import java.lang.foreign.Arena;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The state in which this process was started, which the JVM has since changed and a command must get back. What the
 * JVM leaves no trace of comes from the launcher, in system properties.
 */
public final class Inheritance {
    private static final String HIDDEN = "PUGMARK_HIDDEN_";
    /** The output of {@code ulimit -Sn}, then that of {@code trap}. */
    private static final String SHELL = System.getProperty("pugmark.shell", "");

    private static final long OPEN_FILES = SHELL.isEmpty() || !Character.isDigit(SHELL.charAt(0))
            ? Limit.OPEN_FILES.soft()
            : Long.parseLong(SHELL.split("\n", 2)[0]);

    private Inheritance() {}

    /** The limit on open files before the JVM or we raised it. */
    static long openFilesLimit() {
        return OPEN_FILES;
    }

    /** The blocked signals. The process's first thread only waits for the JVM, so it still has the user's mask. */
    static long blockedSignals() {
        String mask = KernelFiles.field(KernelFiles.text("/proc/self/status"), "SigBlk");
        return mask.isEmpty() ? 0 : Long.parseUnsignedLong(mask, 16);
    }

    /** The signals that were ignored until the JVM took them over. */
    static List<Signal> ignoredSignals() {
        List<Signal> ignored = new ArrayList<>();
        for (Signal signal : List.of(Signal.QUIT, Signal.PIPE, Signal.XFSZ, Signal.INT, Signal.TERM, Signal.HUP)) {
            if (SHELL.contains("'' SIG" + signal) || SHELL.contains("'' " + signal)) {
                ignored.add(signal);
            }
        }
        return ignored;
    }

    /** The descriptors that the user gave us. */
    static Set<Integer> descriptors() {
        Set<Integer> given = new HashSet<>();
        for (String fd : System.getProperty("pugmark.descriptors", "0,1,2").split(",", -1)) {
            if (!fd.isEmpty()) {
                given.add(Integer.valueOf(fd));
            }
        }
        return given;
    }

    /** A variable as the user had it; empty if they had none. */
    public static String variable(String name) {
        return System.getenv().getOrDefault(isHidden(name) ? HIDDEN + name : name, "");
    }

    /** The launcher keeps some variables from our JVM, and passes their values under other names. */
    private static boolean isHidden(String name) {
        return List.of(System.getProperty("pugmark.hidden", "").split(",", -1)).contains(name);
    }

    /** The user's environment with {@code changes}, as bytes, since values need not be text in any encoding. */
    static List<byte[]> environment(Map<String, String> changes) {
        List<byte[]> entries = new ArrayList<>();
        for (byte[] entry : split(KernelFiles.bytes("/proc/self/environ"))) {
            String text = new String(entry, ISO_8859_1);
            int start = text.startsWith(HIDDEN) ? HIDDEN.length() : 0;
            String name = text.substring(start, Math.max(start, text.indexOf('=')));
            if (!changes.containsKey(name) && (start > 0 || !isHidden(name))) {
                entries.add(Arrays.copyOfRange(entry, start, entry.length));
            }
        }
        for (Map.Entry<String, String> change : changes.entrySet()) {
            entries.add((change.getKey() + "=" + change.getValue()).getBytes(UTF_8));
        }
        return entries;
    }

    /** The words as bytes. The JVM mangles arguments that its locale cannot decode, so ours are taken as typed. */
    static List<byte[]> arguments(List<String> words) {
        Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"), UTF_8);
        List<byte[]> typed = split(KernelFiles.bytes("/proc/self/cmdline"));
        List<byte[]> arguments = new ArrayList<>();
        int position = typed.size() - words.size();
        for (String word : words) {
            boolean same = position >= 0 && new String(typed.get(position), charset).equals(word);
            arguments.add(same ? typed.get(position) : word.getBytes(UTF_8));
            position++;
        }
        return arguments;
    }

    private static List<byte[]> split(byte[] joined) {
        List<byte[]> parts = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < joined.length; i++) {
            if (joined[i] == 0) {
                parts.add(Arrays.copyOfRange(joined, start, i));
                start = i + 1;
            }
        }
        return parts;
    }

    /** Replaces this JVM by one with more options, which keeps its id and streams. Returns only if that fails. */
    public static void restart(List<String> jvmOptions) {
        List<byte[]> words = split(KernelFiles.bytes("/proc/self/cmdline"));
        // After the launcher's file of options, and before the user's.
        for (String option : jvmOptions) {
            words.add(2, option.getBytes(UTF_8));
        }
        try (Arena arena = Arena.ofConfined()) {
            Libc.invoke(
                    "execv",
                    arena.allocateFrom(System.getProperty("java.home") + "/bin/java")
                            .address(),
                    Spawner.pointers(words, arena).address());
        }
    }
}
