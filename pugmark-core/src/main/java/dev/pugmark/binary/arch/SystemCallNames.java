package dev.pugmark.binary.arch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Linux's names for an architecture's system calls. Its list has them in order, and a number before each that skips some. */
public final class SystemCallNames {
    private static final Map<Architecture, SystemCallNames> READ = new ConcurrentHashMap<>();

    private final Map<Long, String> names = new HashMap<>();

    private SystemCallNames(Architecture arch) {
        try (InputStream in = SystemCallNames.class.getResourceAsStream(arch.name() + ".syscalls")) {
            long number = 0;
            for (String word : in == null
                    ? new String[0]
                    : new String(in.readAllBytes(), UTF_8).strip().split("[ \n]", -1)) {
                if (Character.isDigit(word.charAt(0))) {
                    number = Long.parseLong(word);
                } else {
                    names.put(number++, word);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static SystemCallNames of(Architecture arch) {
        return READ.computeIfAbsent(arch, SystemCallNames::new);
    }

    /** -1, which no call has, if it is not known. */
    public long numberOf(String name) {
        return names.entrySet().stream()
                .filter(entry -> entry.getValue().equals(name))
                .mapToLong(Map.Entry::getKey)
                .findFirst()
                .orElse(-1);
    }

    /** Null if it is not known. */
    public @Nullable String nameOf(long number) {
        return names.get(number);
    }
}
