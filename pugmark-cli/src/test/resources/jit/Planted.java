import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.function.LongUnaryOperator;

/** Spends its time in known stacks, on a thread named planted. Arguments: seconds, and the depth of the recursion. */
public class Planted {
    static final int TURNS = 200_000;
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static long sink;
    static volatile long rounds;

    static long plain(long x) {
        for (int i = 0; i < TURNS; i++) x = x * 6364136223846793005L + (x >>> 17);
        return x;
    }

    static long leaf(long x) {
        return x * 6364136223846793005L + (x >>> 17);
    }

    static long inlining(long x) {
        for (int i = 0; i < TURNS; i++) x = leaf(x);
        return x;
    }

    static long deep(int depth, long x) {
        return depth == 1 ? plain(x) : deep(depth - 1, x) + 1;
    }

    /** Each finally doubles the bytecodes, to more than the JVM will compile. */
    static long huge(long x) {
        for (int i = 0; i < TURNS / 50; i++) {
            try { x++; } finally { try { x++; } finally { try { x++; } finally { try { x++; } finally {
            try { x++; } finally { try { x++; } finally { try { x++; } finally { try { x++; } finally {
            try { x++; } finally { x = x * 31 + (x >>> 7); } } } } } } } } }
        }
        return x;
    }

    static void work(double seconds, int depth) {
        LongUnaryOperator lambda = x -> plain(x);
        // On a busy machine it goes on until it has had a CPU for three quarters of that time.
        long end = System.nanoTime() + (long) (seconds * 1e9);
        for (; System.nanoTime() < end || THREADS.getCurrentThreadCpuTime() < seconds * 0.75e9; rounds++) {
            sink += plain(sink);
            sink += inlining(sink);
            sink += deep(depth, sink);
            sink += huge(sink);
            sink += lambda.applyAsLong(sink);
        }
    }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread("planted") {
            @Override
            public void run() {
                work(Double.parseDouble(args[0]), Integer.parseInt(args[1]));
            }
        };
        thread.start();
        System.out.println("started " + System.getProperty("own"));
        Thread.sleep((long) (750 * Double.parseDouble(args[0])));
        // For the benchmark. Unlike the time on the clock, it does not count the waits for a core.
        long nanos = THREADS.getThreadCpuTime(thread.getId());
        System.out.println("nanos " + nanos / Math.max(1, rounds));
        thread.join();
    }
}
