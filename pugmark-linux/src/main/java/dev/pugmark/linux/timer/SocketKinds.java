package dev.pugmark.linux.timer;

import dev.pugmark.linux.host.KernelFiles;
import java.util.stream.Stream;

/** Tells a socket's kind from the kernel's lists. */
final class SocketKinds {
    private SocketKinds() {}

    /** {@code link} is a descriptor's target, such as {@code socket:[12]}. */
    static boolean isStream(int tid, String link) {
        if (!link.startsWith("socket:[")) {
            return false;
        }
        String inode = link.substring("socket:[".length(), link.length() - 1);
        return rows(tid, "unix").anyMatch(row -> row.length > 6 && row[6].equals(inode) && row[4].equals("0001"))
                || Stream.of("tcp", "tcp6")
                        .flatMap(list -> rows(tid, list))
                        .anyMatch(row -> row.length > 9 && row[9].equals(inode));
    }

    private static Stream<String[]> rows(int tid, String list) {
        return KernelFiles.text("/proc/" + tid + "/net/" + list)
                .lines()
                .map(line -> line.strip().split(" +", -1));
    }
}
