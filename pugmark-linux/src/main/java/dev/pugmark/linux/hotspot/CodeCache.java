package dev.pugmark.linux.hotspot;

import dev.pugmark.linux.runtime.ProcessMemory;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the blob at an address, and notices when one that it knew has gone. */
final class CodeCache {
    private static final int MOST_HEAPS = 16;
    private static final int FREE_SEGMENT = 0xff;
    private static final int MOST_HOPS = 1 << 16;
    private static final int RECENT_BITS = 12;
    private static final int MOST_NAMES = 1 << 14;
    private static final int MOST_KEPT_BYTES = 64 << 20;

    /** For each segment, its map has a byte that says how far to go back towards the start of the block. */
    private record Heap(long low, long high, long map, int segmentShift) {}

    private final ProcessMemory memory;
    private final Freshness freshness;
    private final CompiledMethod.Layout layout;
    private final List<Heap> heaps = new ArrayList<>();
    private final TreeMap<Long, Blob> blobs = new TreeMap<>();
    private final @Nullable Blob[] recent = new Blob[1 << RECENT_BITS];
    private final Long2ObjectOpenHashMap<String> names = new Long2ObjectOpenHashMap<>();
    private final int blockHeaderSize;
    private final int isUsed;
    private final int blobSize;
    private final VmTables.Field name;
    private final VmTables.Field size;
    private final VmTables.Field frameWords;
    private final Place code;
    private long keptBytes;
    private boolean hasForgotten;

    CodeCache(ProcessMemory memory, VmTables tables, Freshness freshness) {
        this.memory = memory;
        this.freshness = freshness;
        layout = new CompiledMethod.Layout(memory, tables);
        blockHeaderSize = tables.size("HeapBlock");
        isUsed = tables.offset("HeapBlock::_header") + tables.offset("HeapBlock::Header::_used");
        if (isUsed < 0 || isUsed >= blockHeaderSize) {
            throw new VmTables.UnknownLayout("the place of HeapBlock::Header::_used");
        }
        blobSize = tables.size("CodeBlob");
        name = tables.field("CodeBlob::_name");
        size = tables.field("CodeBlob::_size");
        frameWords = tables.field("CodeBlob::_frame_size");
        code = tables.has("CodeBlob::_code_begin")
                ? Place.at(tables, "CodeBlob::_code_begin")
                : Place.within(tables, "CodeBlob::_code_offset");
        long list = tables.pointer("CodeCache::_heaps");
        int count = memory.i32(list + tables.offset("GrowableArrayBase::_len"));
        long items = memory.word(list + tables.offset("GrowableArray<int>::_data"));
        for (int i = 0; i < Math.min(count, MOST_HEAPS); i++) {
            long heap = memory.word(items + (long) Long.BYTES * i);
            long space = heap + tables.offset("CodeHeap::_memory");
            heaps.add(new Heap(
                    memory.word(space + tables.offset("VirtualSpace::_low")),
                    memory.word(space + tables.offset("VirtualSpace::_high_boundary")),
                    memory.word(heap + tables.offset("CodeHeap::_segmap") + tables.offset("VirtualSpace::_low")),
                    memory.i32(heap + tables.offset("CodeHeap::_log2_segment_size"))));
        }
        if (heaps.isEmpty()) {
            throw new ProcessMemory.Unreadable();
        }
    }

    boolean holds(long address) {
        return heapOf(address) != null;
    }

    /** Null if no blob is there. Once the JVM has ended, the one that was there last. */
    @Nullable
    Blob at(long address) {
        int slot = (int) ((address * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - RECENT_BITS));
        Blob blob = recent[slot];
        if (blob != null && blob.holds(address) && freshness.wasReadSinceSample(blob)) {
            return blob;
        }
        Map.Entry<Long, Blob> below = blobs.floorEntry(address);
        blob = below != null && below.getValue().holds(address) ? below.getValue() : null;
        try {
            if (blob == null || !(freshness.wasReadSinceSample(blob) || isStillThere(blob))) {
                blob = find(address);
            }
        } catch (ProcessMemory.Unreadable e) {
            return memory.hasEnded() ? blob : null;
        }
        recent[slot] = blob;
        return blob;
    }

    /** @throws ProcessMemory.Unreadable if the JVM has ended */
    boolean isStillThere(Blob blob) {
        ByteBuffer block =
                memory.read(blob.start - blockHeaderSize, blockHeaderSize + headerSize(blob.compiled != null));
        ByteBuffer header =
                block.slice(blockHeaderSize, block.limit() - blockHeaderSize).order(block.order());
        if (block.get(isUsed) == 0 || identityOf(header, blob.compiled != null) != blob.identity) {
            return false;
        }
        freshness.noteRead(blob);
        return true;
    }

    private @Nullable Blob find(long address) {
        Heap heap = heapOf(address);
        if (heap == null) {
            return null;
        }
        long segment = (address - heap.low) >> heap.segmentShift;
        for (int hops = 0, back = -1; back != 0; segment -= back) {
            back = memory.read(heap.map + segment, 1).get(0) & 0xff;
            if (back == FREE_SEGMENT || back > segment || ++hops > MOST_HOPS) {
                return null;
            }
        }
        long block = heap.low + (segment << heap.segmentShift);
        Blob blob = memory.read(block + isUsed, 1).get(0) == 0 ? null : read(block + blockHeaderSize);
        if (blob == null || !blob.holds(address)) {
            return null;
        }
        Map.Entry<Long, Blob> below = blobs.lowerEntry(blob.start);
        Map<Long, Blob> replaced = blobs.subMap(
                below != null && below.getValue().holds(blob.start) ? below.getKey() : blob.start, blob.end);
        blob.isSuccessor = hasForgotten || !replaced.isEmpty();
        for (Blob old : replaced.values()) {
            // The slots of recent blobs may still hold it, so a large one counts until those are cleared.
            keptBytes -= Math.min(old.keptBytes(), MOST_KEPT_BYTES >> RECENT_BITS);
        }
        replaced.clear();
        if (keptBytes > MOST_KEPT_BYTES) {
            blobs.clear();
            Arrays.fill(recent, null);
            keptBytes = 0;
            hasForgotten = true;
        }
        keptBytes += blob.keptBytes();
        blobs.put(blob.start, blob);
        freshness.noteFirstRead(blob);
        return blob;
    }

    private Blob read(long start) {
        String title = nameAt(name.in(memory.read(start, blobSize)));
        boolean isMethod = title.endsWith("nmethod");
        ByteBuffer header =
                ByteBuffer.wrap(memory.bytes(start, headerSize(isMethod))).order(ByteOrder.nativeOrder());
        return new Blob(
                start,
                start + size.in(header),
                code.of(start, header),
                Long.BYTES * (int) Math.max(0, frameWords.in(header)),
                identityOf(header, isMethod),
                title,
                isMethod ? new CompiledMethod(layout, start, header) : null);
    }

    private int headerSize(boolean isMethod) {
        return isMethod ? layout.size : blobSize;
    }

    private long identityOf(ByteBuffer header, boolean isMethod) {
        return (name.in(header) * 31 + size.in(header)) ^ (isMethod ? layout.compileId.in(header) << Integer.SIZE : 0);
    }

    private String nameAt(long address) {
        String text = names.get(address);
        if (text == null) {
            text = memory.text(address);
            if (names.size() == MOST_NAMES) {
                names.clear();
            }
            names.put(address, text);
        }
        return text;
    }

    private @Nullable Heap heapOf(long address) {
        for (int i = 0; i < heaps.size(); i++) {
            if (address >= heaps.get(i).low && address < heaps.get(i).high) {
                return heaps.get(i);
            }
        }
        return null;
    }
}
