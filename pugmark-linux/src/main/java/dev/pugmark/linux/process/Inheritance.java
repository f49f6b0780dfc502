package dev.pugmark.linux.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Limit;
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
    private static final long OPEN_FILES = Limit.OPEN_FILES.soft();

    private Inheritance() {}

    /** The limit on open files before we raised it for our events. */
    static long openFilesLimit() {
        return OPEN_FILES;
    }

    /** The blocked signals. The process's first thread only waits for the JVM, so it still has the user's mask. */
    static long blockedSignals() {
        String mask = KernelFiles.field(KernelFiles.text("/proc/self/status"), "SigBlk");
        return mask.isEmpty() ? 0 : Long.parseUnsignedLong(mask, 16);
    }

    /** The signals that were ignored until the JVM took them over. The property holds the output of {@code trap}. */
    static List<Signal> ignoredSignals() {
        String traps = System.getProperty("pugmark.traps", "");
        List<Signal> ignored = new ArrayList<>();
        for (Signal signal : List.of(Signal.QUIT, Signal.PIPE, Signal.XFSZ, Signal.INT, Signal.TERM, Signal.HUP)) {
            if (traps.contains("'' SIG" + signal) || traps.contains("'' " + signal)) {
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
}
