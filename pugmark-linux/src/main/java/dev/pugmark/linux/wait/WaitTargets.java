package dev.pugmark.linux.wait;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Says what a system call waits on, from its name and arguments. */
final class WaitTargets {
    private static final Set<String> ON_DESCRIPTOR = Set.of("""
            read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 recvfrom recvmsg recvmmsg sendto \
            sendmsg sendmmsg accept accept4 connect fsync fdatasync sync_file_range syncfs flock fcntl ioctl splice tee \
            sendfile copy_file_range fallocate ftruncate getdents64 close""".split(" ", -1));

    private WaitTargets() {}

    static boolean isOnDescriptor(String call) {
        return ON_DESCRIPTOR.contains(call);
    }

    /** Empty if nothing shows it. {@code task} is the thread's folder in /proc. */
    static String of(String call, long first, long second, String task) {
        if (ON_DESCRIPTOR.contains(call)) {
            return descriptor(task + "/fd/" + (int) first);
        }
        return switch (call) {
            case "futex", "futex_wait" -> "futex 0x" + Long.toHexString(first);
            case "futex_waitv" -> "futex";
            case "wait4", "waitid", "vfork", "clone", "clone3" -> "child";
            case "nanosleep", "clock_nanosleep" -> "timer";
            case "poll", "ppoll" -> second == 0 ? "timer" : "descriptors";
            case "select", "pselect6" -> first == 0 ? "timer" : "descriptors";
            case "epoll_wait", "epoll_pwait", "epoll_pwait2" -> "descriptors";
            case "pause", "rt_sigsuspend", "rt_sigtimedwait" -> "signal";
            case "open",
                    "openat",
                    "openat2",
                    "sync",
                    "msync",
                    "io_getevents",
                    "unlink",
                    "unlinkat",
                    "rename",
                    "renameat2" -> "file";
            case "semop", "semtimedop" -> "semaphore";
            case "" -> "page fault";
            default -> "";
        };
    }

    private static String descriptor(String link) {
        try {
            String target = Files.readSymbolicLink(Path.of(link)).toString();
            // The kernel writes pipe:[12], socket:[34] and anon_inode:[eventfd].
            return target.startsWith("/")
                    ? (target.startsWith("/dev/pts/") || target.startsWith("/dev/tty") ? "terminal " : "file ") + target
                    : target.replace("anon_inode:", "")
                            .replace(":[", " ")
                            .replace("[", "")
                            .replace("]", "");
        } catch (IOException e) {
            return "";
        }
    }
}
