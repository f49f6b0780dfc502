package dev.pugmark.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.locks.LockSupport;

/**
 * Waits for a slow reader also when the parent has left the descriptor non-blocking. A {@link FileOutputStream} fails
 * there, and does not say how much it wrote.
 */
final class PatientOutput extends OutputStream {
    private static final int LARGEST_WRITE = 1 << 18;
    private static final long PAUSE_NANOS = 1_000_000;

    private final FileChannel channel;

    PatientOutput(FileDescriptor descriptor) {
        channel = new FileOutputStream(descriptor).getChannel();
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int count = channel.write(ByteBuffer.wrap(bytes, offset + done, Math.min(length - done, LARGEST_WRITE)));
            if (count == 0) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            done += count;
        }
    }
}
