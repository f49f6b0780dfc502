package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.keep.MappedBinary;
import dev.pugmark.linux.keep.RunningKernel;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The records that the kernel would have written for what existed before the recording began. */
final class SyntheticRecords {
    static final int BUILD_ID_SIZE = 20;

    private static final int MAP_SHARED = 1;
    private static final int MAP_PRIVATE = 2;

    private final Encoder out = new Encoder();
    private final Map<String, Optional<BuildId>> idsByFile = new HashMap<>();
    private final Map<List<Object>, Long> inodesByIdAndPath = new HashMap<>();
    private final int sampleIdSize;
    private final boolean dataMappings;

    /** A sample id of zeros stands for the first event, so {@code first} sets its size. */
    SyntheticRecords(EventAttr first, boolean dataMappings) {
        this.sampleIdSize = first.sampleIdSize();
        this.dataMappings = dataMappings;
    }

    ByteBuffer toBuffer() {
        return out.toBuffer();
    }

    /** Tells which CPU and thread each id belongs to. */
    void idIndex(List<OpenEvent> events, int commandPid) {
        Map<Integer, Integer> places = new HashMap<>();
        List<OpenEvent.Instance> all = new ArrayList<>();
        for (OpenEvent event : events) {
            all.addAll(event.instances());
        }
        int perRecord = 2000;
        for (int start = 0; start < all.size(); start += perRecord) {
            List<OpenEvent.Instance> part = all.subList(start, Math.min(all.size(), start + perRecord));
            out.beginRecord(RecordType.ID_INDEX, 0).u64(part.size());
            for (OpenEvent.Instance instance : part) {
                Target target = instance.target();
                places.putIfAbsent(target.place(), places.size());
                int index = places.getOrDefault(target.place(), 0);
                out.u64(instance.descriptor().id()).u64(index).u64(target.cpu());
                out.u64(target.thread() == Target.SELF ? commandPid : target.thread());
            }
            out.endRecord(0);
        }
    }

    void kernel(RunningKernel kernel) {
        long text = kernel.textAddress();
        if (text == 0) {
            return;
        }
        kernelMapping(text, kernel.textLength(), text, kernel.id(), RunningKernel.NAME + kernel.referenceSymbol());
        for (RunningKernel.Module module : kernel.modules()) {
            long length = kernel.room(module.address(), module.size());
            kernelMapping(module.address(), length, 0, module.id(), "[" + module.name() + "]");
        }
    }

    /** The threads and mappings of the process that has the thread {@code id}. */
    void process(int id, Set<Integer> done) {
        String status = KernelFiles.text("/proc/" + id + "/status");
        if (status.isEmpty()) {
            return;
        }
        int pid = Integer.parseInt(KernelFiles.field(status, "Tgid"));
        if (!done.add(pid)) {
            return;
        }
        int parent = Integer.parseInt(KernelFiles.field(status, "PPid"));
        thread(pid, pid, parent);
        for (int tid : KernelFiles.numberedEntries("/proc/" + pid + "/task")) {
            if (tid != pid) {
                thread(pid, tid, pid);
            }
        }
        for (String line :
                KernelFiles.text(MappedBinary.folderOf(pid) + "/maps").split("\n", -1)) {
            String[] fields = line.split(" ", 6);
            if (fields.length >= 5 && (fields[1].charAt(2) == 'x' || (dataMappings && fields[1].charAt(0) == 'r'))) {
                mapping(pid, fields);
            }
        }
    }

    void lost(long id, long count) {
        out.beginRecord(RecordType.LOST, 0).u64(id).u64(count).endRecord(sampleIdSize);
    }

    /** The header's list of build ids. */
    static byte[] buildIdSection(Map<String, BuildId> user, @Nullable RunningKernel kernel) {
        Encoder section = new Encoder();
        BuildId kernelId = kernel == null ? null : kernel.id();
        if (kernelId != null) {
            buildIdEntry(section, Misc.KERNEL, RunningKernel.NAME, kernelId);
        }
        for (Map.Entry<String, BuildId> binary : user.entrySet()) {
            buildIdEntry(section, Misc.USER, binary.getKey(), binary.getValue());
        }
        return section.toArray();
    }

    private static void buildIdEntry(Encoder section, int mode, String path, BuildId id) {
        byte[] bytes = id.bytes();
        section.beginRecord(0, mode | Misc.BUILD_ID_SIZE).u32(-1).bytes(Arrays.copyOf(bytes, BUILD_ID_SIZE));
        section.u8(Math.min(bytes.length, BUILD_ID_SIZE))
                .zeros(3)
                .terminated(path)
                .endRecord(0);
    }

    private void thread(int pid, int tid, int parent) {
        out.beginRecord(RecordType.FORK, Misc.FORK_EXEC)
                .u32(pid)
                .u32(parent)
                .u32(tid)
                .u32(parent)
                .u64(0);
        out.endRecord(sampleIdSize);
        out.beginRecord(RecordType.COMM, 0).u32(pid).u32(tid);
        out.terminated(KernelFiles.text("/proc/" + pid + "/task/" + tid + "/comm"))
                .endRecord(sampleIdSize);
    }

    /** {@code fields} are those of a line of /proc/PID/maps: range, permissions, offset, device, inode, path. */
    private void mapping(int pid, String[] fields) {
        int dash = fields[0].indexOf('-');
        long start = Long.parseUnsignedLong(fields[0], 0, dash, 16);
        long end = Long.parseUnsignedLong(fields[0].substring(dash + 1), 16);
        String rights = fields[1];
        boolean code = rights.charAt(2) == 'x';
        long inode = Long.parseUnsignedLong(fields[4]);
        String path = fields.length < 6 || fields[5].isBlank() ? "//anon" : fields[5].stripLeading();
        String[] device = fields[3].split(":", -1);
        MmapRecord mmap = new MmapRecord(
                Misc.USER,
                pid,
                pid,
                start,
                end - start,
                Long.parseUnsignedLong(fields[2], 16),
                null,
                Long.parseLong(device[0], 16) << 32 | Long.parseLong(device[1], 16),
                inode,
                0,
                0,
                (rights.charAt(0) == 'r' ? MmapRecord.READ : 0)
                        | (rights.charAt(1) == 'w' ? MmapRecord.WRITE : 0)
                        | (code ? MmapRecord.EXECUTE : 0),
                rights.charAt(3) == 's' ? MAP_SHARED : MAP_PRIVATE,
                path);
        BuildId id = code && inode != 0 ? idOf(mmap) : null;
        beginMapping(
                Misc.USER | (code ? 0 : Misc.MMAP_DATA) | idFlag(id), pid, pid, start, end - start, mmap.fileOffset());
        putFile(id, mmap.device(), inode);
        endMapping(mmap.protection(), mmap.flags(), path);
    }

    /** Null also where only its inode tells the file from one at its path now, or from another process's. */
    private @Nullable BuildId idOf(MmapRecord mmap) {
        BuildId id = idsByFile
                .computeIfAbsent(mmap.device() + " " + mmap.inode(), _ -> {
                    MappedBinary binary = new MappedBinary(mmap, mmap.inode(), FileStamp.now());
                    ElfFile file = binary.find(binary::open);
                    return Optional.ofNullable(file == null ? null : file.buildId());
                })
                .orElse(null);
        return id == null
                        || mmap.isDeleted()
                        || inodesByIdAndPath.computeIfAbsent(List.of(id, mmap.path()), _ -> mmap.inode())
                                != mmap.inode()
                ? null
                : id;
    }

    private void kernelMapping(long start, long length, long offset, @Nullable BuildId id, String path) {
        beginMapping(Misc.KERNEL | idFlag(id), -1, 0, start, length, offset);
        putFile(id, 0, 0);
        endMapping(MmapRecord.READ | MmapRecord.EXECUTE, 0, path);
    }

    private static int idFlag(@Nullable BuildId id) {
        return id == null ? 0 : Misc.MMAP_BUILD_ID;
    }

    private void beginMapping(int misc, int pid, int tid, long start, long length, long offset) {
        out.beginRecord(RecordType.MMAP2, misc)
                .u32(pid)
                .u32(tid)
                .u64(start)
                .u64(length)
                .u64(offset);
    }

    private void putFile(@Nullable BuildId id, long device, long inode) {
        if (id == null) {
            out.u32((int) (device >>> 32)).u32((int) device).u64(inode).u64(0);
        } else {
            byte[] bytes = id.recorded().bytes();
            out.u8(bytes.length).zeros(3).bytes(Arrays.copyOf(bytes, BUILD_ID_SIZE));
        }
    }

    private void endMapping(int protection, int flags, String path) {
        out.u32(protection).u32(flags).terminated(path).endRecord(sampleIdSize);
    }
}
