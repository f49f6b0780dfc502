package dev.pugmark.linux.runtime;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Another process's memory, open for reading only. The descriptor stays with the program that ran when it was opened,
 * whoever gets the process's id later. For one thread.
 */
public final class ProcessMemory implements AutoCloseable {
    private static final int LONGEST_TEXT = 256;
    private static final int LARGEST_READ = 16 << 20;

    /** In bytes, with each read counting for some more. It ends any loop that the process's own data leads into. */
    private static final int ALLOWANCE = 64 << 20;

    private static final int COST_OF_A_READ = 128;

    /** Where the bytes come from. It reads as {@link FileChannel#read(ByteBuffer, long)} does. */
    public interface Source {
        int read(ByteBuffer target, long address) throws IOException;
    }

    /** Nothing is mapped there, or the process has ended. A late reader meets this often, so it has no stack trace. */
    public static final class Unreadable extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Unreadable() {
            super(null, null, false, false);
        }
    }

    private final Source source;
    private final Closeable file;
    private int allowance = ALLOWANCE;
    private ByteBuffer scratch = allocate(1 << 12);
    private boolean hasEnded;

    /** @throws AccessDeniedException without the right to attach to the process */
    public ProcessMemory(int pid) throws IOException {
        FileChannel channel = FileChannel.open(Path.of("/proc/" + pid + "/mem"), StandardOpenOption.READ);
        source = channel::read;
        file = channel;
    }

    /** A copy of a process's memory. */
    public ProcessMemory(Source source) {
        this.source = source;
        file = () -> {};
    }

    /** Between two calls of this only so much is read, and after that nothing is readable. */
    public void renewAllowance() {
        allowance = ALLOWANCE;
    }

    /** Whether a read has found the program gone. */
    public boolean hasEnded() {
        return hasEnded;
    }

    /** Fills as much of {@code target} as can be read. */
    public void readInto(long address, ByteBuffer target) {
        if (allowance < 0) {
            return;
        }
        allowance -= COST_OF_A_READ + target.remaining();
        try {
            if (address > 0 && !hasEnded && target.hasRemaining() && source.read(target, address) < 0) {
                hasEnded = true;
            }
        } catch (IOException unmapped) {
            // The caller sees that nothing was read.
        }
    }

    /** The bytes are good until the next read. */
    public ByteBuffer read(long address, int size) {
        if (size < 0 || size > LARGEST_READ) {
            throw new Unreadable();
        } else if (size > scratch.capacity()) {
            scratch = allocate(Math.clamp(2L * scratch.capacity(), size, LARGEST_READ));
        }
        readInto(address, scratch.clear().limit(size));
        if (scratch.hasRemaining()) {
            throw new Unreadable();
        }
        return scratch.flip();
    }

    public byte[] bytes(long address, int size) {
        ByteBuffer read = read(address, size);
        byte[] bytes = new byte[size];
        read.get(bytes);
        return bytes;
    }

    public long word(long address) {
        return read(address, Long.BYTES).getLong(0);
    }

    public int i32(long address) {
        return read(address, Integer.BYTES).getInt(0);
    }

    /** The start of a C string in ASCII. */
    public String text(long address) {
        readInto(address, scratch.clear().limit(LONGEST_TEXT));
        if (scratch.position() == 0) {
            throw new Unreadable();
        }
        byte[] bytes = new byte[scratch.position()];
        scratch.get(0, bytes);
        int length = 0;
        while (length < bytes.length && bytes[length] != 0) {
            length++;
        }
        return new String(bytes, 0, length, StandardCharsets.ISO_8859_1);
    }

    @Override
    public void close() {
        hasEnded = true;
        try {
            file.close();
        } catch (IOException e) {
            // Nothing was written, so nothing is lost.
        }
    }

    private static ByteBuffer allocate(int size) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    }
}
