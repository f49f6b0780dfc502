package dev.pugmark.linux.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Reads the small text files of /proc and /sys, any of which may be missing, forbidden or gone in a moment. */
public final class KernelFiles {
    private KernelFiles() {}

    /** The content, or no bytes if it cannot be read. */
    public static byte[] bytes(String path) {
        // Not readAllBytes: it trusts the size, and some sysctl files give nothing to a second, partial read.
        try (InputStream in = new FileInputStream(path)) {
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            byte[] chunk = new byte[8192];
            for (int count = in.read(chunk); count > 0; count = in.read(chunk)) {
                all.write(chunk, 0, count);
            }
            return all.toByteArray();
        } catch (IOException unreadable) {
            return new byte[0];
        }
    }

    /** The content without surrounding space, or "" if it cannot be read. */
    public static String text(String path) {
        return new String(bytes(path), UTF_8).strip();
    }

    public static String text(Path path) {
        return text(path.toString());
    }

    /** The start of /proc/cpuinfo, which describes the first CPU. The whole takes long to make on a large machine. */
    public static String firstCpuInfo() {
        try (InputStream in = new FileInputStream("/proc/cpuinfo")) {
            return new String(in.readNBytes(1024), UTF_8);
        } catch (IOException unreadable) {
            return "";
        }
    }

    public static long number(String path, long otherwise) {
        try {
            return Long.parseLong(text(path));
        } catch (NumberFormatException missing) {
            return otherwise;
        }
    }

    /** The value of the first line of the form {@code key: value}, or "". */
    public static String field(String text, String key) {
        for (String line : text.split("\n", -1)) {
            int colon = line.indexOf(':');
            if (colon > 0
                    && line.startsWith(key)
                    && line.substring(0, colon).strip().equals(key)) {
                return line.substring(colon + 1).strip();
            }
        }
        return "";
    }

    /** The names in a folder, sorted; none if it cannot be read. */
    public static List<String> names(Path folder) {
        String[] names = folder.toFile().list();
        if (names == null) {
            return List.of();
        }
        Arrays.sort(names);
        return List.of(names);
    }

    /** The entries of a folder whose names are numbers, in rising order. */
    public static List<Integer> numberedEntries(String folder) {
        List<Integer> numbers = new ArrayList<>();
        for (String name : names(Path.of(folder))) {
            if (Character.isDigit(name.charAt(0))) {
                numbers.add(Integer.valueOf(name));
            }
        }
        Collections.sort(numbers);
        return numbers;
    }

    public static boolean isInFirstPidNamespace(Path root) {
        try {
            return Files.readSymbolicLink(root.resolve("proc/self/ns/pid"))
                    .toString()
                    .equals("pid:[4026531836]");
        } catch (IOException e) {
            // A kernel without PID namespaces has no such link.
            return true;
        }
    }
}
