package dev.pugmark.e2e.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.hotspot.HotSpot;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.ProcessMemory;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** The pages that the reader touches in a small JVM that waits, and samples made from its stacks. */
record JvmCopy(long libraryBase, Map<Long, byte[]> pages) {
    static final int PAGE = 4096;

    /** A page of our own, with a sample in every three words: an address, a stack pointer and a frame pointer. */
    static final long SAMPLES = PAGE;

    static final int STACK_BYTES = 2048;

    /** It waits under compiled, inlined and interpreted frames. */
    static final class Program {
        private Program() {}

        public static void main(String[] args) throws IOException {
            for (int i = 5000; i >= 0; i--) {
                compiled(i);
            }
        }

        static int compiled(int left) throws IOException {
            return inlined(left) + 1;
        }

        static int inlined(int left) throws IOException {
            return left > 0 ? left : waits();
        }

        static int waits() throws IOException {
            System.out.println();
            // A buffered read would put 8 KiB of old return addresses on the stack.
            return new FileInputStream(FileDescriptor.in).read();
        }
    }

    static JvmCopy take() throws IOException {
        Prerequisites.require(Files.exists(Path.of("/proc/self/syscall")), "Linux's /proc/PID/syscall");
        Process jvm = Run.start(new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xbatch",
                "-cp",
                System.getProperty("java.class.path"),
                Program.class.getName()));
        try {
            assertThat(jvm.getInputStream().read()).isEqualTo('\n');
            return of((int) jvm.pid());
        } finally {
            jvm.destroy();
        }
    }

    private static JvmCopy of(int pid) throws IOException {
        long stack = stackOfReader(pid);
        JvmCopy copy = new JvmCopy(HotSpot.libraryBase(pid), new HashMap<>());
        try (ProcessMemory live = new ProcessMemory(pid)) {
            ProcessMemory.Source copying = (target, address) -> {
                for (long page = address & -PAGE; page < address + target.remaining(); page += PAGE) {
                    copy.pages.computeIfAbsent(page, at -> pageOf(live, at));
                }
                return read(copy.pages::get, target, address);
            };
            ByteBuffer samples = ByteBuffer.allocate(PAGE).order(ByteOrder.nativeOrder());
            try (HotSpot jvm = HotSpot.inCopy(copying, copy.libraryBase, new FrameTable(_ -> {}))) {
                // Each address of generated code on the stack is taken for a return address above a frame pointer.
                for (long at = stack; at < stack + STACK_BYTES; at += Long.BYTES) {
                    if (jvm.owns(live.word(at))) {
                        samples.putLong(live.word(at)).putLong(at + Long.BYTES).putLong(live.word(at - Long.BYTES));
                    }
                }
            }
            copy.pages.put(SAMPLES, samples.array());
            JvmWalks.run(copying, copy.libraryBase, () -> {});
        }
        return copy;
    }

    /** The stack pointer of the thread that waits for one byte of the standard input. */
    private static long stackOfReader(int pid) throws IOException {
        for (long deadline = System.nanoTime() + 60_000_000_000L; System.nanoTime() - deadline < 0; ) {
            try (Stream<Path> threads = Files.list(Path.of("/proc/" + pid + "/task"))) {
                for (Path thread : threads.toList()) {
                    String[] call =
                            KernelFiles.text(thread + "/syscall").strip().split(" ", -1);
                    if (call.length == 9 && call[1].equals("0x0") && call[3].equals("0x1")) {
                        return Long.decode(call[7]);
                    }
                }
            }
        }
        throw new AssertionError("the JVM does not wait for its input");
    }

    private static byte[] pageOf(ProcessMemory live, long address) {
        try {
            return live.bytes(address, PAGE);
        } catch (ProcessMemory.Unreadable unmapped) {
            return null;
        }
    }

    /** Reads up to the first page that is missing. */
    static int read(Function<Long, byte[]> pages, ByteBuffer target, long address) {
        int done = 0;
        for (byte[] page; target.hasRemaining() && (page = pages.apply((address + done) & -PAGE)) != null; ) {
            int at = (int) (address + done) & (PAGE - 1);
            int count = Math.min(target.remaining(), PAGE - at);
            target.put(page, at, count);
            done += count;
        }
        return done;
    }

    void writeTo(Path file) throws IOException {
        ByteBuffer out = ByteBuffer.allocate(Long.BYTES + pages.size() * (Long.BYTES + PAGE));
        out.putLong(libraryBase);
        pages.forEach((address, page) -> out.putLong(address).put(page));
        Files.write(file, out.array());
    }

    static JvmCopy readFrom(Path file) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(file));
        JvmCopy copy = new JvmCopy(in.getLong(), new HashMap<>());
        while (in.hasRemaining()) {
            byte[] page = new byte[PAGE];
            copy.pages.put(in.getLong(), page);
            in.get(page);
        }
        return copy;
    }
}
