package dev.pugmark.trace.flow;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One version of the code at a range of addresses, with the blocks that have been read from it. Code that is patched
 * while it is traced is another {@code Code} after each patch. Safe for use by many threads.
 */
@SuppressWarnings("ReferenceEquality") // Readers are constants.
public final class Code {

    /** How far an instruction can reach past its first byte. */
    static final int MAX_OVERHANG = 14;

    private final long start;
    private final long size;
    private final Bytes bytes;
    private final Image image;
    private final long offset;
    private final String whyMissing;

    /** Open addressing, read without the lock: a slot is written once, and a block is whole once it can be seen. */
    private volatile @Nullable Block[] blocks = new Block[16];

    private int blockCount;
    private @Nullable BlockReader lastReader;

    private Code(long start, long size, Bytes bytes, Image image, long offset, String whyMissing) {
        this.start = start;
        this.size = size;
        this.bytes = bytes;
        this.image = image;
        this.offset = offset;
        this.whyMissing = whyMissing;
    }

    /**
     * {@code offset} is that of {@code start} in the image. The bytes may run on past {@code size}, for an instruction
     * that straddles the end.
     */
    public static Code of(long start, long size, Bytes bytes, Image image, long offset) {
        boolean fits = size >= 0 && size <= bytes.length();
        return new Code(start, fits ? size : bytes.length(), bytes, image, offset, "");
    }

    public static Code missing(long start, long size, Image image, long offset, String why) {
        return new Code(start, size, Bytes.EMPTY, image, offset, why);
    }

    public long start() {
        return start;
    }

    long size() {
        return size;
    }

    public Bytes bytes() {
        return bytes;
    }

    public Image image() {
        return image;
    }

    /** Empty if the bytes are there. */
    public String whyMissing() {
        return whyMissing;
    }

    public boolean contains(long address) {
        return Long.compareUnsigned(address - start, size) < 0;
    }

    Code part(long from, long length) {
        return whyMissing.isEmpty()
                ? withBytes(from, length, bytes.slice(from - start))
                : missing(from, length, image, offset + from - start, whyMissing);
    }

    /** Other bytes under the same names. */
    public Code withBytes(long from, long length, Bytes other) {
        return of(from, length, other, image, offset + from - start);
    }

    /** The parts of this that nothing in {@code above} covers. Of those, a later one wins. */
    List<Code> visibleUnder(List<Code> above) {
        List<Code> parts = new ArrayList<>();
        // Places are counted from the start, and unsigned.
        for (long from = 0; Long.compareUnsigned(from, size) < 0; ) {
            long address = start + from;
            long length = size - from;
            Code cover = topAt(above, address);
            if (cover != null) {
                from += minUnsigned(length, cover.start + cover.size - address);
                continue;
            }
            for (Code other : above) {
                length = other.size == 0 ? length : minUnsigned(length, other.start - address);
            }
            if (length == size) {
                return List.of(this);
            }
            if (!whyMissing.isEmpty()) {
                parts.add(missing(address, length, image, offset + from, whyMissing));
            } else {
                long edge = from + length == size ? 0 : Math.min(length, MAX_OVERHANG);
                if (length > edge) {
                    parts.add(of(address, length - edge, bytes.slice(from), image, offset + from));
                }
                if (edge > 0) {
                    parts.add(edgeUnder(above, from + length - edge, (int) edge));
                }
            }
            from += length;
        }
        return parts;
    }

    /** An instruction that starts just before other code takes its last bytes from that. */
    private Code edgeUnder(List<Code> above, long from, int length) {
        byte[] joined = new byte[length + MAX_OVERHANG];
        int count = 0;
        for (; count < joined.length; count++) {
            long address = start + from + count;
            Code cover = topAt(above, address);
            Code source = cover == null ? this : cover;
            if (!source.bytes.contains(address - source.start, 1)) {
                break;
            }
            joined[count] = source.bytes.i8((int) (address - source.start));
        }
        Bytes copy = Bytes.copyOf(joined, bytes.order(), bytes.origin()).slice(0, count);
        return of(start + from, length, copy, image, offset + from);
    }

    /** The last of {@code codes} that has the address. */
    static @Nullable Code topAt(List<Code> codes, long address) {
        for (Code code : codes.reversed()) {
            if (code.contains(address)) {
                return code;
            }
        }
        return null;
    }

    static long minUnsigned(long one, long other) {
        return Long.compareUnsigned(one, other) <= 0 ? one : other;
    }

    public Location locate(long address) {
        return image.locate(address - start + offset);
    }

    /** Null if the address is outside, or has no valid instruction. */
    public @Nullable Block blockAt(long address, BlockReader reader) {
        @Nullable Block[] table = blocks;
        for (int slot = hash(address); ; slot++) {
            Block block = table[slot & (table.length - 1)];
            if (block == null) {
                return contains(address) && whyMissing.isEmpty() ? read(address, reader) : null;
            }
            if (block.start == address && block.reader == reader) {
                return block;
            }
        }
    }

    synchronized int blockCount() {
        return blockCount;
    }

    private synchronized @Nullable Block read(long address, BlockReader reader) {
        int slot = slotOf(blocks, address, reader);
        Block block = blocks[slot];
        if (block != null || (block = reader.read(this, address)) == null) {
            return block;
        }
        blocks[slot] = block;
        if (reader != lastReader) {
            lastReader = reader;
            image.tracedAs().add(reader.label());
        }
        if (++blockCount * 3 > blocks.length) {
            @Nullable Block[] larger = new Block[blocks.length * 4];
            for (Block old : blocks) {
                if (old != null) {
                    larger[slotOf(larger, old.start, old.reader)] = old;
                }
            }
            blocks = larger;
        }
        return block;
    }

    private static int slotOf(@Nullable Block[] table, long address, BlockReader reader) {
        for (int slot = hash(address); ; slot++) {
            Block block = table[slot & (table.length - 1)];
            if (block == null || (block.start == address && block.reader == reader)) {
                return slot & (table.length - 1);
            }
        }
    }

    private static int hash(long address) {
        return (int) ((address * 0x9e3779b97f4a7c15L) >>> 36);
    }
}
