package dev.pugmark.machine.image;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.symbols.Kallsyms;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Copies the code of the running kernel, its modules and all that it has generated, from /proc/kcore into a small core file. */
public final class LiveText {
    private static final long PAGE = 4096;
    /** kallsyms has no sizes. A function is taken to end at the next symbol, or after this many bytes. */
    private static final long LONGEST_FUNCTION = 64 << 10;

    private static final long MOST_BYTES = 256 << 20;
    private static final int HEADER_SIZE = 64;
    private static final int SEGMENT_SIZE = 56;
    /** Chance makes a few bytes look like a call of any one page, but not this many. */
    private static final int CALLS_OF_A_THUNK_PAGE = 16;

    private final FileChannel kcore;
    private final ElfFile headers;
    private final TreeMap<Long, Long> ranges = new TreeMap<>(Long::compareUnsigned);

    private LiveText(FileChannel kcore, String name) throws IOException {
        this.kcore = kcore;
        ByteBuffer start = ByteBuffer.allocateDirect(1 << 16);
        kcore.read(start, 0);
        headers = new ElfFile(MappedFile.of(Bytes.of(start.flip(), ByteOrder.nativeOrder(), name, 0)));
    }

    /** {@code symbols} is the running kernel's kallsyms. */
    public static byte[] copy(Path kcore, Kallsyms symbols) throws IOException {
        OptionalLong start = symbols.table().addressOf("_stext");
        OptionalLong end = symbols.table().addressOf("_etext");
        if (start.isEmpty() || end.isEmpty()) {
            throw new IOException("kallsyms hides where the kernel is");
        }
        try (FileChannel channel = FileChannel.open(kcore)) {
            LiveText text = new LiveText(channel, kcore.toString());
            text.add(start.getAsLong(), end.getAsLong());
            if (text.headers.machine() == Machines.X86_64) {
                text.addThunkPages(start.getAsLong(), end.getAsLong());
            }
            long[] all = symbols.loadedAddresses(false);
            for (long function : symbols.loadedAddresses(true)) {
                int next = Arrays.binarySearch(all, function) + 1;
                text.add(
                        function,
                        function
                                + Math.min(
                                        LONGEST_FUNCTION, next < all.length ? all[next] - function : LONGEST_FUNCTION));
            }
            return text.toCoreFile();
        }
    }

    private void add(long start, long end) {
        Segment segment = segmentOf(start);
        if (segment == null) {
            return;
        }
        long from = Math.max(start & -PAGE, segment.address());
        long to = from + Math.min(((end + PAGE - 1) & -PAGE) - from, segment.address() + segment.fileSize() - from);
        Map.Entry<Long, Long> before = ranges.floorEntry(from);
        boolean joins = before != null && before.getValue() >= from && before.getKey() >= segment.address();
        ranges.merge(joins ? requireNonNull(before).getKey() : from, to, Math::max);
    }

    /** The thunks against indirect target selection lie in pages of their own, which have no symbol. */
    private void addThunkPages(long start, long end) throws IOException {
        ByteBuffer text = ByteBuffer.allocate(Math.clamp(end - start, 0, (int) MOST_BYTES))
                .order(ByteOrder.LITTLE_ENDIAN);
        read(start, text);
        Long2IntOpenHashMap calls = new Long2IntOpenHashMap();
        ByteBuffer thunk = ByteBuffer.allocate(2);
        for (int at = 0; at < text.capacity() - 5; at++) {
            long target = (text.get(at) & 0xfe) == 0xe8 ? start + at + 5 + text.getInt(at + 1) : start;
            if (target > end
                    && target < 0
                    && calls.addTo(target & -PAGE, 1) >= CALLS_OF_A_THUNK_PAGE
                    && !ranges.containsKey(target & -PAGE)) {
                read(target, thunk.clear().put(0, (byte) 0));
                if (thunk.get(0) == (byte) 0xff && (thunk.get(1) & 0xf8) == 0xe0) {
                    add(target, target + 1);
                }
            }
        }
    }

    private byte[] toCoreFile() throws IOException {
        long size = HEADER_SIZE;
        for (Map.Entry<Long, Long> range : ranges.entrySet()) {
            size += SEGMENT_SIZE + range.getValue() - range.getKey();
        }
        if (ranges.isEmpty() || size > MOST_BYTES) {
            throw new IOException(ranges.isEmpty() ? "it does not hold the kernel's code" : "the code is over 256 MiB");
        }
        ByteBuffer file = ByteBuffer.allocate((int) size).order(headers.order());
        file.put(headers.file().slice(0, 16, headers.order()).toArray(0, 16))
                .putShort((short) ElfFile.CORE)
                .putShort((short) headers.machine());
        file.putInt(1)
                .putLong(0)
                .putLong(HEADER_SIZE)
                .putLong(0)
                .putInt(0)
                .putShort((short) HEADER_SIZE)
                .putShort((short) SEGMENT_SIZE);
        file.putShort((short) ranges.size()).position(HEADER_SIZE);
        int offset = HEADER_SIZE + SEGMENT_SIZE * ranges.size();
        for (Map.Entry<Long, Long> range : ranges.entrySet()) {
            int length = (int) (range.getValue() - range.getKey());
            file.putInt(Segment.LOAD)
                    .putInt(5)
                    .putLong(offset)
                    .putLong(range.getKey())
                    .putLong(0)
                    .putLong(length)
                    .putLong(length)
                    .putLong(1);
            read(range.getKey(), file.slice(offset, length));
            offset += length;
        }
        return file.array();
    }

    private void read(long address, ByteBuffer target) throws IOException {
        Segment segment = segmentOf(address);
        // In small steps, as the channel copies through a native buffer of that size.
        for (int end = target.limit(); segment != null && target.position() < end; ) {
            target.limit(Math.min(end, target.position() + (1 << 20)));
            if (kcore.read(target, segment.offset() + address - segment.address() + target.position()) <= 0) {
                throw new EOFException("it ends before 0x" + Long.toHexString(address));
            }
        }
    }

    private @Nullable Segment segmentOf(long address) {
        for (Segment segment : headers.segments()) {
            if (segment.holds(address)) {
                return segment;
            }
        }
        return null;
    }
}
