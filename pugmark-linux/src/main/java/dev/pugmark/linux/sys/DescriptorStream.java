package dev.pugmark.linux.sys;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Writes to a descriptor that the user's shell opened, at its shared offset. */
public final class DescriptorStream extends OutputStream {
    private final int fd;

    public DescriptorStream(int fd) {
        this.fd = fd;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment copy =
                    arena.allocate(length).copyFrom(MemorySegment.ofArray(bytes).asSlice(offset, length));
            int done = 0;
            do {
                int result = Libc.invoke("write", fd, copy.address() + done, (long) length - done);
                if (result < 0 && result != -Errno.EINTR) {
                    throw new IOException(Errno.describe(-result));
                }
                done += Math.max(0, result);
            } while (done < length);
        }
    }
}
