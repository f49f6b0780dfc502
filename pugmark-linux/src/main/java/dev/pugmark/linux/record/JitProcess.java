package dev.pugmark.linux.record;

import dev.pugmark.image.GeneratedCode;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.write.Encoder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A process that makes code at run time, and the files in which it names that code. */
final class JitProcess {
    /** A process's start time and a file's time are both known only roughly. */
    private static final Duration CLOCK_SLACK = Duration.ofSeconds(1);

    final int pid;
    final Set<String> dumps = new LinkedHashSet<>();

    /** Its id as it sees it, which differs in a container. */
    private final int ownPid;

    private final Instant notBefore;
    private volatile byte[] earlierMap = {};

    /** {@code recordingStart} stands in for the start of a process that has ended already. */
    JitProcess(int pid, Instant recordingStart) {
        this.pid = pid;
        String ids = KernelFiles.field(KernelFiles.text("/proc/" + pid + "/status"), "NSpid");
        ownPid = ids.isEmpty() ? pid : Integer.parseInt(ids.substring(ids.lastIndexOf('\t') + 1));
        notBefore = ProcessHandle.of(pid)
                .flatMap(process -> process.info().startInstant())
                .orElse(recordingStart)
                .minus(CLOCK_SLACK);
    }

    /** If it is a running JVM, has it write its map. Returns why that failed, or null. */
    @Nullable
    String askForMap() {
        return new JvmAttach(pid, ownPid).writeCodeMap();
    }

    /** Holds on to the map as it is now: a JVM's next one lacks the code that it has freed by then. */
    void rememberMap(long limit) throws IOException {
        byte[] map = read(GeneratedCode.mapPath(ownPid), limit);
        earlierMap = map == null ? earlierMap : map;
    }

    /** As {@link #read}. Lines that were remembered come first, so that the newer ones win. */
    byte @Nullable [] map(long limit) throws IOException {
        byte[] earlier = earlierMap;
        byte[] latest = read(GeneratedCode.mapPath(ownPid), limit - earlier.length);
        if (earlier.length == 0 || Arrays.equals(earlier, latest)) {
            return latest;
        }
        return latest == null
                ? earlier
                : new Encoder().bytes(earlier).u8('\n').bytes(latest).toArray();
    }

    /**
     * A file of the process. Null if there is none or it is empty; no bytes if it is older than the process.
     *
     * @throws IOException also if it has more than {@code limit} bytes
     */
    byte @Nullable [] read(String path, long limit) throws IOException {
        Path inside = Path.of("/proc/" + pid + "/root" + path);
        // Anyone can put a link or a FIFO under such a name in /tmp.
        Path file = ownPid != pid || Files.isRegularFile(inside, LinkOption.NOFOLLOW_LINKS) ? inside : Path.of(path);
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return null;
        }
        if (Files.getLastModifiedTime(file).toInstant().isBefore(notBefore)) {
            return new byte[0];
        }
        long size = Files.size(file);
        if (size > limit) {
            throw new IOException("it is too large");
        }
        try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            return size == 0 ? null : in.readNBytes((int) size);
        }
    }
}
