package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The content of a file of any size, outside the heap. It is unmapped when the last view of it is collected. */
public final class MappedFile {
    private static final int COPY_BLOCK = 1 << 18;
    private static final int ROOM_CHECKED_EVERY = 16 << 20;

    private final MemorySegment content;
    private final String name;
    private final @Nullable String cutReason;
    private volatile long hash;

    private MappedFile(MemorySegment content, String name, @Nullable String cutReason) {
        this.content = content;
        this.name = name;
        this.cutReason = cutReason;
    }

    /** Maps a file, decompressing it first if it is compressed whole. */
    public static MappedFile open(Path path) {
        return openRecovering(path).requireWhole();
    }

    /** As {@link #open}, but a compressed file that breaks off yields what came before: see {@link #cutReason}. */
    public static MappedFile openRecovering(Path path) {
        // A file inside an archive cannot be mapped where it lies.
        boolean isPacked = !path.getFileSystem().equals(FileSystems.getDefault());
        String name = isPacked ? path.getFileSystem() + ":" + path : path.toString();
        try {
            if (!Files.readAttributes(path, BasicFileAttributes.class).isRegularFile()) {
                throw new PugmarkException("cannot read " + name + ": it is not a regular file");
            }
            FilesInUse.noteRead(path);
            if (isPacked) {
                // The zip's own method and the file's would multiply.
                long packed = Files.getAttribute(path, "zip:compressedSize") instanceof Long size ? size : 0;
                try (InputStream in = new Expansion(Compression.unwrap(Files.newInputStream(path)), () -> packed)) {
                    return spool(in, name);
                }
            }
            try (FileChannel channel = FileChannel.open(path)) {
                ByteBuffer start = ByteBuffer.allocate(Compression.MAGIC_LENGTH);
                channel.read(start, 0);
                // Files under /proc and /sys cannot be mapped, and have no size.
                if (Compression.detect(start.array()) == null && channel.size() > 0) {
                    MappedPaths.note(name, channel.size());
                    return new MappedFile(map(channel), name, null);
                }
                try (InputStream in = Compression.unwrap(Channels.newInputStream(channel))) {
                    return spool(in, name);
                }
            }
        } catch (IOException e) {
            throw Failures.of("cannot read " + name, e);
        }
    }

    /** Copies a stream to a nameless temporary file and maps that. If reading fails, see {@link #cutReason}. */
    public static MappedFile spool(InputStream in, String name) {
        return spool(in, name, Long.MAX_VALUE);
    }

    /** As above, but no more than the first {@code most} bytes. */
    static MappedFile spool(InputStream in, String name, long most) {
        try (FileChannel channel = TemporaryFiles.open()) {
            byte[] block = new byte[COPY_BLOCK];
            String cutReason = null;
            for (long size = 0; size < most; ) {
                int count;
                try {
                    count = in.read(block, 0, (int) Math.min(block.length, most - size));
                } catch (Expansion.Refused e) {
                    throw Failures.of("cannot read " + name, e);
                } catch (IOException e) {
                    cutReason = Failures.reason(e);
                    break;
                }
                if (count < 0) {
                    break;
                }
                if (size / ROOM_CHECKED_EVERY != (size + count) / ROOM_CHECKED_EVERY) {
                    TemporaryFiles.requireRoom();
                }
                size += count;
                for (ByteBuffer rest = ByteBuffer.wrap(block, 0, count); rest.hasRemaining(); ) {
                    channel.write(rest);
                }
            }
            return new MappedFile(map(channel), name, cutReason);
        } catch (IOException e) {
            throw TemporaryFiles.failure(name, e);
        }
    }

    /** Treats bytes in memory as a file, decompressing them first if they are compressed. */
    public static MappedFile unpacking(Bytes bytes) {
        try (InputStream in = Compression.unwrap(new BytesInputStream(bytes))) {
            return spool(in, bytes.origin()).requireWhole();
        } catch (IOException e) {
            throw Failures.of("cannot read " + bytes.origin(), e);
        }
    }

    /** Treats bytes in memory as a file. */
    public static MappedFile of(Bytes bytes) {
        return new MappedFile(MemorySegment.ofBuffer(bytes.asBuffer()), bytes.origin(), null);
    }

    public String name() {
        return name;
    }

    public long size() {
        return content.byteSize();
    }

    /** The {@link ContentHash} of all of it. */
    public long hash() {
        if (hash == 0) {
            hash = new ContentHash().add(this, 0, size()).getValue();
        }
        return hash;
    }

    /** For a part that was read only in passing: it stops counting as our memory, and can still be read. */
    public void release(long offset, long length) {
        if (content.isMapped()) {
            content.asSlice(offset, length).unload();
        }
    }

    public InputStream stream() {
        List<InputStream> pieces = new ArrayList<>();
        for (long at = 0; at < size(); at += 1 << 30) {
            pieces.add(new BytesInputStream(slice(at, Math.min(1 << 30, size() - at), ByteOrder.LITTLE_ENDIAN)));
        }
        return new SequenceInputStream(Collections.enumeration(pieces));
    }

    /** Why decompression stopped early, if it did. */
    public @Nullable String cutReason() {
        return cutReason;
    }

    public MappedFile requireWhole() {
        if (cutReason != null) {
            throw new PugmarkException("cannot decompress " + name + " past byte " + size() + ": " + cutReason);
        }
        return this;
    }

    /** For a file whose header says that it reaches to {@code needed}. */
    public PugmarkException cutShort(long needed) {
        return new PugmarkException(name + " is cut short: it has " + size() + " bytes, and its header needs "
                + Long.toUnsignedString(needed) + ". Copy or download it again");
    }

    public boolean contains(long offset, long length) {
        return offset >= 0 && length >= 0 && length <= size() - offset;
    }

    public Bytes slice(long offset, long length, ByteOrder order) {
        if (!contains(offset, length)) {
            throw new DamagedInputException(
                    name,
                    offset,
                    Long.toUnsignedString(length) + " bytes are needed here, but the file has only " + size());
        }
        if (length > Integer.MAX_VALUE - 8) {
            throw new DamagedInputException(
                    name, offset, "a section of " + length + " bytes is over the limit of 2 GiB");
        }
        return Bytes.of(content.asSlice(offset, length).asByteBuffer(), order, name, offset);
    }

    private static MemorySegment map(FileChannel channel) throws IOException {
        return channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), Arena.ofAuto());
    }
}
