package dev.pugmark.linux.record;

import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The maps that a JVM wrote when it was asked. Each shows one moment. Once code has been freed, any address may have
 * held code that no map shows, unless the same code is in all of them. Thread-safe.
 */
final class MapSnapshots {
    private @Nullable Set<String> lasting;
    private boolean hasLostLines;

    synchronized void add(String map) {
        Set<String> lines = new LinkedHashSet<>(map.lines().toList());
        if (lasting == null) {
            lasting = lines;
        } else {
            hasLostLines |= lasting.retainAll(lines);
        }
    }

    synchronized boolean showFreedCode() {
        return hasLostLines;
    }

    /** The lines that all maps have. */
    synchronized byte[] lasting() {
        return (String.join("\n", lasting == null ? Set.of() : lasting) + "\n").getBytes(StandardCharsets.UTF_8);
    }
}
