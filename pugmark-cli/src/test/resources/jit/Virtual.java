/** Spins on one virtual thread after another, before and after each has been parked. */
public class Virtual {
    static long sink;

    static void spin() {
        for (long end = System.nanoTime() + 100_000_000; System.nanoTime() < end; ) {
            for (int i = 0; i < 100_000; i++) sink = sink * 6364136223846793005L + 1;
        }
    }

    static void fresh() {
        spin();
    }

    static void resumed(int depth) throws InterruptedException {
        if (depth > 0) {
            resumed(depth - 1);
        } else {
            Thread.sleep(10);
            spin();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println("started");
        while (true) {
            Thread.startVirtualThread(() -> {
                try {
                    fresh();
                    resumed(100);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }).join();
        }
    }
}
