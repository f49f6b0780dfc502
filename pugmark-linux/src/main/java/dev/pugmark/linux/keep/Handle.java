package dev.pugmark.linux.keep;

import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.Arena;

/** A way into a folder of a container that outlives the container. */
public final class Handle implements AutoCloseable {
    static final int CLOSE_ON_EXEC = 0x80000;
    private static final int PATH_ONLY = 0x200000;

    private final String path;
    private int fd;

    /** {@code folder} is as the process sees it. One that we see too is not held, as that would keep it mounted. */
    public Handle(int pid, String folder) {
        String inside = MappedBinary.folderOf(pid) + "/root" + folder;
        FileStamp theirs = FileStamp.of(inside);
        FileStamp ours = FileStamp.of(folder);
        try (Arena arena = Arena.ofConfined()) {
            fd = theirs == null || (ours != null && ours.isSameInode(theirs))
                    ? -1
                    : Libc.invoke("open", arena.allocateFrom(inside).address(), PATH_ONLY | CLOSE_ON_EXEC);
        }
        path = fd < 0 ? folder : "/proc/self/fd/" + fd + "/";
    }

    public String resolve(String name) {
        return path + name;
    }

    @Override
    public void close() {
        if (fd >= 0) {
            Libc.invoke("close", fd);
            fd = -1;
        }
    }
}
