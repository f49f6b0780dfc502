package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.ProcessMaps;
import dev.pugmark.linux.keep.MappedBinary;
import dev.pugmark.linux.keep.RunningKernel;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.linux.write.TaskRecords;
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
        for (MmapRecord mmap :
                ProcessMaps.parse(pid, KernelFiles.text(MappedBinary.folderOf(pid) + "/maps"), dataMappings)) {
            BuildId buildId = mmap.isExecutable() && mmap.inode() != 0 ? idOf(mmap) : null;
            TaskRecords.mapping(out, mmap, buildId).endRecord(sampleIdSize);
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
        section.beginRecord(0, mode | Misc.BUILD_ID_SIZE)
                .u32(-1)
                .bytes(Arrays.copyOf(bytes, TaskRecords.BUILD_ID_SIZE));
        section.u8(Math.min(bytes.length, TaskRecords.BUILD_ID_SIZE))
                .zeros(3)
                .terminated(path)
                .endRecord(0);
    }

    private void thread(int pid, int tid, int parent) {
        TaskRecords.task(out, RecordType.FORK, Misc.FORK_EXEC, pid, tid, parent, 0)
                .endRecord(sampleIdSize);
        TaskRecords.name(out, 0, pid, tid, KernelFiles.text("/proc/" + pid + "/task/" + tid + "/comm"))
                .endRecord(sampleIdSize);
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
        int protection = MmapRecord.READ | MmapRecord.EXECUTE;
        MmapRecord mmap =
                new MmapRecord(Misc.KERNEL, -1, 0, start, length, offset, id, 0, 0, 0, 0, protection, 0, path);
        TaskRecords.mapping(out, mmap, id).endRecord(sampleIdSize);
    }
}
