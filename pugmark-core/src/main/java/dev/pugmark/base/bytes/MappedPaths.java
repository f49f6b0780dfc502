package dev.pugmark.base.bytes;

import java.io.File;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** The files that were mapped. The JVM reports a fault in a mapping without its address, so this finds the cause. */
public final class MappedPaths {
    private static final int REMEMBERED = 1 << 14;
    private static final Map<String, Long> SIZES = new ConcurrentHashMap<>();

    private MappedPaths() {}

    static void note(String path, long size) {
        if (SIZES.size() >= REMEMBERED) {
            SIZES.clear();
        }
        SIZES.put(path, size);
    }

    public static boolean hasShrunk(String path) {
        File file = new File(path);
        return file.isFile() && file.length() < SIZES.getOrDefault(path, 0L);
    }

    /** The message for the {@link InternalError} that a fault in a mapping becomes. */
    public static String explainFault() {
        for (String path : new TreeSet<>(SIZES.keySet())) {
            if (hasShrunk(path)) {
                return path + " shrank while it was being read; run the command again once nothing writes to it";
            }
        }
        return "a file shrank or became unreadable while it was being read; run the command again";
    }
}
