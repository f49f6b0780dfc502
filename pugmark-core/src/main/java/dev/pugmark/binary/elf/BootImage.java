package dev.pugmark.binary.elf;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.MappedFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;

/** An x86 {@code vmlinuz}: start-up code around a compressed ELF file, which is followed by its relocations. */
public final class BootImage {
    private static final int SETUP_SECTORS = 0x1f1;
    private static final int MAGIC_AT = 0x202;
    private static final int MAGIC = 0x53726448;
    private static final int PAYLOAD_AT = 0x248;
    private static final int HEADER_SIZE = 0x250;
    private static final int SECTOR = 512;
    private static final int LZ4_MAGIC = 0x184c2102;

    private BootImage() {}

    public static boolean isOne(MappedFile file) {
        return file.size() >= HEADER_SIZE
                && file.slice(MAGIC_AT, 4, ByteOrder.LITTLE_ENDIAN).i32(0) == MAGIC;
    }

    public static MappedFile unpack(MappedFile file) {
        Bytes header = file.slice(0, HEADER_SIZE, ByteOrder.LITTLE_ENDIAN);
        long sectors = header.u8(SETUP_SECTORS) == 0 ? 4 : header.u8(SETUP_SECTORS);
        long start = (sectors + 1) * SECTOR + header.u32(PAYLOAD_AT);
        long size = header.u32(PAYLOAD_AT + 4);
        if (!file.contains(start, size)) {
            throw file.cutShort(start + size);
        }
        Bytes payload = file.slice(start, size, ByteOrder.LITTLE_ENDIAN);
        Compression format = Compression.detect(payload.toArray(0, Compression.MAGIC_LENGTH));
        if (format == null && payload.i32(0) != LZ4_MAGIC) {
            throw new PugmarkException(file.name()
                    + " is compressed with none of gzip, xz, zstd and lz4. Give the vmlinux of that kernel");
        }
        // The last word is the unpacked size, which only gzip counts as its own.
        Bytes packed = format == Compression.GZIP ? payload : payload.slice(0, payload.length() - 4);
        return format == null
                ? MappedFile.spool(new Lz4Blocks(packed.cursor(4)), file.name()).requireWhole()
                : MappedFile.unpacking(packed);
    }

    /** LZ4's legacy frame, which the library has no stream for: blocks, each after its size. */
    private static final class Lz4Blocks extends InputStream {
        private final byte[] block = new byte[8 << 20];
        private final Cursor in;
        private int at;
        private int size;

        Lz4Blocks(Cursor in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            while (at == size) {
                if (in.remaining() < 4) {
                    return -1;
                }
                Bytes packed = in.slice(Math.min(in.u32(), 2L * block.length));
                try {
                    size = LZ4Factory.safeInstance()
                            .safeDecompressor()
                            .decompress(packed.toArray(0, packed.length()), block);
                } catch (LZ4Exception | IndexOutOfBoundsException e) {
                    throw new IOException("an lz4 block is damaged", e);
                }
                at = 0;
            }
            int count = Math.min(length, size - at);
            System.arraycopy(block, at, target, offset, count);
            at += count;
            return count;
        }
    }
}
