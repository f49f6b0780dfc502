package dev.pugmark.linux.open;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.Arena;

/** Finds a control group's folder. */
final class Cgroups {
    private static final int READ_ONLY_CLOSE_ON_EXEC = 0x80000;

    private Cgroups() {}

    /** A descriptor of the folder. {@code name} is a path inside the hierarchy, as in /proc/PID/cgroup. */
    static int open(String name) {
        String root = hierarchy();
        String folder = name.startsWith(root + "/") ? name : root + "/" + name;
        try (Arena arena = Arena.ofConfined()) {
            int fd = Libc.invoke("open", arena.allocateFrom(folder).address(), READ_ONLY_CLOSE_ON_EXEC);
            if (fd < 0) {
                throw new PugmarkException("cannot open the cgroup " + folder + ": " + Errno.describe(-fd)
                        + "; /proc/PID/cgroup names a process's group");
            }
            return fd;
        }
    }

    /** The first version's perf_event hierarchy if it is mounted, since the controller is then not in the second. */
    private static String hierarchy() {
        String unified = null;
        for (String line : KernelFiles.text("/proc/self/mounts").split("\n", -1)) {
            String[] fields = line.split(" ", -1);
            if (fields.length > 3 && fields[2].equals("cgroup") && fields[3].contains("perf_event")) {
                return fields[1];
            }
            if (fields.length > 3 && fields[2].equals("cgroup2") && unified == null) {
                unified = fields[1];
            }
        }
        if (unified == null) {
            throw new PugmarkException(
                    "no cgroup hierarchy is mounted; run: sudo mount -t cgroup2 none /sys/fs/cgroup");
        }
        return unified;
    }
}
