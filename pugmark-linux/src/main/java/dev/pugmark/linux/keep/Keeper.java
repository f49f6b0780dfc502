package dev.pugmark.linux.keep;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.perfdata.RecorderNotes;
import dev.pugmark.recording.records.MmapRecord;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Notes which file is behind each mapping, and has it copied to the cache, on a thread of its own. A binary is opened as
 * soon as it is known, ahead of any hashing and copying, so that it survives being replaced or deleted.
 */
public final class Keeper implements AutoCloseable {
    private static final String NO_ID = "";

    /** A file in one state. */
    private static final class Version {
        final MappedBinary.Candidate origin;
        final @Nullable BuildId id;

        /** Null once it has been read, or if it is no ELF file. */
        @Nullable
        ElfFile unread;

        @Nullable
        Fingerprint print;

        Version(MappedBinary.Candidate origin, @Nullable ElfFile elf) {
            this.origin = origin;
            unread = elf;
            BuildId whole = elf == null ? null : elf.buildId();
            id = whole == null ? null : whole.recorded();
        }
    }

    private final Copies copies;
    private final BlockingQueue<Runnable> urgent = new LinkedBlockingQueue<>();
    private final Deque<Runnable> slow = new ArrayDeque<>();
    private final AtomicInteger unfinished = new AtomicInteger();
    private final Queue<byte[]> notes = new ConcurrentLinkedQueue<>();
    private final Map<Long, Version> versions = new HashMap<>();
    private final Map<String, Version> usual = new HashMap<>();

    /** The keys whose first mapping was missed. A file that is found later need not be the one that it had. */
    private final Set<String> missed = new HashSet<>();

    private final Map<String, Set<String>> idsByPath = new ConcurrentHashMap<>();
    private final @Nullable RunningKernel kernel;
    private final Thread thread;
    private @Nullable Thread kallsyms;
    private boolean isEnding;

    /**
     * Starts the thread.
     *
     * @param cache null to make notes only
     * @param kernel null if the kernel is not sampled
     */
    public Keeper(@Nullable CacheFolder cache, @Nullable RunningKernel kernel, @Nullable Vdso vdso) {
        copies = new Copies(cache);
        this.kernel = kernel;
        if (vdso != null) {
            later(() -> keep(vdso));
        }
        thread = Thread.ofPlatform().name("pugmark-keep").daemon().start(this::run);
    }

    /** Each file of a recording needs all notes. */
    public void beginFile() {
        now(() -> {
            usual.clear();
            missed.clear();
            if (kernel != null) {
                keepKallsyms(kernel);
            }
        });
    }

    public void add(Vdso vdso) {
        now(() -> keep(vdso));
    }

    private void keep(Vdso vdso) {
        copies.keep(Vdso.NAME, vdso.id().recorded(), MappedFile.of(vdso.image()));
    }

    public void add(MappedBinary binary) {
        now(() -> open(binary));
    }

    /** Whether all that was added has its note, and its copy. */
    public boolean isDone() {
        return unfinished.get() == 0 || !thread.isAlive();
    }

    /** The records that are ready for the recording. */
    public Encoder takeNotes() {
        Encoder out = new Encoder();
        for (byte[] note; (note = notes.poll()) != null; ) {
            out.bytes(note);
        }
        return out;
    }

    /** The paths that had one build id throughout, as far as is known yet. */
    public Map<String, BuildId> buildIds() {
        Map<String, BuildId> ids = new TreeMap<>();
        for (Map.Entry<String, Set<String>> path : idsByPath.entrySet()) {
            if (path.getValue().size() == 1 && !path.getValue().contains(NO_ID)) {
                ids.put(path.getKey(), new BuildId(path.getValue().iterator().next()));
            }
        }
        return ids;
    }

    /** What could not be kept. Call it after {@link #close}. */
    public List<String> remarks() {
        return copies.remarks();
    }

    /** Waits for the copies. */
    @Override
    public void close() {
        now(() -> isEnding = true);
        await(thread);
    }

    private static void await(@Nullable Thread running) {
        try {
            if (running != null) {
                running.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void now(Runnable job) {
        unfinished.incrementAndGet();
        urgent.add(job);
    }

    private void later(Runnable job) {
        unfinished.incrementAndGet();
        slow.add(job);
    }

    private void run() {
        try {
            while (!isEnding || !slow.isEmpty()) {
                Runnable next = slow.isEmpty() ? urgent.take() : urgent.poll();
                (next != null ? next : slow.remove()).run();
                unfinished.decrementAndGet();
            }
            await(kallsyms);
            copies.trim();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** It can take a second, for which no binary may wait: one that is overwritten meanwhile is lost. */
    private void keepKallsyms(RunningKernel running) {
        await(kallsyms);
        unfinished.incrementAndGet();
        kallsyms = Thread.ofPlatform().name("pugmark-kallsyms").daemon().start(() -> {
            try {
                notes.add(NoteRecords.kernel(copies.keepKallsyms(running)));
            } finally {
                unfinished.decrementAndGet();
            }
        });
    }

    private void open(MappedBinary binary) {
        MmapRecord mmap = binary.mmap();
        Version version = binary.find(candidate -> versionOf(binary, candidate));
        if (version != null && version.unread == null && version.print == null && version.id == null) {
            return; // Code in a file of another kind, such as a runtime's.
        }
        BuildId id = mmap.buildId() != null || version == null ? mmap.buildId() : version.id;
        idsByPath
                .computeIfAbsent(mmap.path(), _ -> ConcurrentHashMap.newKeySet())
                .add(id == null ? NO_ID : id.hex());
        later(() -> note(mmap, version));
    }

    private @Nullable Version versionOf(MappedBinary binary, MappedBinary.Candidate candidate) {
        Version known = versions.get(candidate.stamp().digest());
        if (known != null) {
            return binary.hasId(known.id) ? known : null;
        }
        ElfFile elf = binary.open(candidate);
        if (elf == null && (binary.mmap().buildId() != null || !Files.isReadable(Path.of(candidate.path())))) {
            return null;
        }
        Version version = new Version(candidate, elf);
        versions.put(candidate.stamp().digest(), version);
        return version;
    }

    private void note(MmapRecord mmap, @Nullable Version version) {
        Fingerprint print = version == null ? null : read(mmap, version);
        String key = RecorderNotes.keyOf(mmap);
        Version first = usual.get(key);
        boolean isFirst = first == null && !missed.contains(key);
        if (version != null && print != null) {
            if (isFirst) {
                usual.put(key, version);
            }
            if (first == null || !print.equals(first.print)) {
                notes.add(NoteRecords.file(mmap, isFirst, version.origin.stamp().digest(), print, version.id));
            }
        } else if (first == null || (mmap.buildId() == null && (version != null || wasRewritten(mmap, first)))) {
            missed.add(key);
            notes.add(NoteRecords.file(mmap, first == null, 0, null, mmap.buildId()));
            copies.miss(mmap.path(), "was gone, changed or unreadable by then");
        }
    }

    /** Null if the file was overwritten before it had been read. */
    private @Nullable Fingerprint read(MmapRecord mmap, Version version) {
        ElfFile elf = version.unread;
        if (elf != null) {
            version.unread = null;
            try {
                Fingerprint print = Fingerprint.of(elf);
                if (!wasRewritten(mmap, version) && copies.keep(mmap.path(), version.id, elf.file())) {
                    version.print = print;
                }
            } catch (PugmarkException | InternalError hasShrunk) {
                return null;
            }
        }
        return version.print;
    }

    private static boolean wasRewritten(MmapRecord mmap, Version version) {
        FileStamp then = version.origin.stamp();
        for (String path : List.of(version.origin.path(), mmap.path())) {
            FileStamp now = FileStamp.of(path);
            if (now != null
                    && now.isSameInode(then)
                    && (now.modified() != then.modified() || now.size() != then.size())) {
                return true;
            }
        }
        return false;
    }
}
