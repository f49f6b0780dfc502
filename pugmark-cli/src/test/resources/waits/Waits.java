import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;

/** Waits in each way for a known time, and prints the nanoseconds that each method spent off the CPU. */
public class Waits {
    interface Step {
        void run() throws Exception;
    }

    static final Object LOCK = new Object();
    static final CountDownLatch HELD = new CountDownLatch(1);
    static final CountDownLatch READY = new CountDownLatch(1);
    static int sink;

    static long offCpu() {
        return System.nanoTime() - ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }

    static long timed(Step step) throws Exception {
        long start = offCpu();
        step.run();
        return offCpu() - start;
    }

    static void on_lock() {
        synchronized (LOCK) {
            sink++;
        }
    }

    static void on_condition() throws InterruptedException {
        READY.await();
    }

    static void on_pipe(Pipe pipe) throws IOException {
        pipe.source().read(ByteBuffer.allocate(1));
    }

    static void on_socket(Socket socket) throws IOException {
        sink += socket.getInputStream().read();
    }

    static void on_sleep() throws InterruptedException {
        Thread.sleep(200);
    }

    static void on_child() throws Exception {
        new ProcessBuilder("sleep", "0.25").start().waitFor();
    }

    static void on_fsync() throws IOException {
        try (FileChannel file = FileChannel.open(Path.of("synced"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            for (int i = 0; i < 4; i++) {
                file.write(ByteBuffer.allocateDirect(8 << 20), 0);
                file.force(true);
            }
        }
    }

    static void short_often() {
        LockSupport.parkNanos(2_000_000);
    }

    static void short_seldom() {
        LockSupport.parkNanos(2_000_000);
    }

    static void partner(Pipe pipe, Socket socket) {
        try {
            synchronized (LOCK) {
                HELD.countDown();
                Thread.sleep(400);
            }
            Thread.sleep(150);
            READY.countDown();
            Thread.sleep(300);
            pipe.sink().write(ByteBuffer.allocate(1));
            Thread.sleep(100);
            socket.getOutputStream().write(1);
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] arguments) throws Exception {
        ThreadPoolExecutor idle = (ThreadPoolExecutor) Executors.newFixedThreadPool(8);
        idle.prestartAllCoreThreads();
        Pipe pipe = Pipe.open();
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket near = new Socket(server.getInetAddress(), server.getLocalPort());
        Socket far = server.accept();
        offCpu();
        new Thread(() -> partner(pipe, far), "partner").start();
        HELD.await();
        long[] times = {
            timed(Waits::on_lock), timed(Waits::on_condition), timed(() -> on_pipe(pipe)), timed(() -> on_socket(near)),
            timed(Waits::on_sleep), timed(Waits::on_child), timed(Waits::on_fsync), 0, 0
        };
        for (int i = 0; i < 240; i++) {
            times[i % 4 == 0 ? 8 : 7] += timed(i % 4 == 0 ? Waits::short_seldom : Waits::short_often);
        }
        String[] names = "on_lock on_condition on_pipe on_socket on_sleep on_child on_fsync short_often short_seldom".split(" ");
        for (int i = 0; i < times.length; i++) {
            System.out.println(names[i] + " " + times[i]);
        }
        idle.shutdown();
    }
}
