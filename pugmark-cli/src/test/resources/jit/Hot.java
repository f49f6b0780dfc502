/** Spends its time in {@code hot}, under known callers. Arguments: seconds, and how many wide frames lie between. */
public final class Hot {
    static volatile long sink;

    static long hot(long seed) {
        for (int i = 0; i < 20_000; i++) {
            seed = seed * 6364136223846793005L + (seed >>> 29);
        }
        return seed;
    }

    /** Keeps many values across its call, so that a hundred of its frames outgrow a stack copy of 8 kB. */
    static long wide(int depth) {
        long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink, h = sink;
        long i = sink, j = sink, k = sink, l = sink, m = sink, n = sink, o = sink, p = sink;
        long result = depth == 0 ? hot(a) : wide(depth - 1);
        return result + a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p;
    }

    static void outer(int depth) {
        sink = wide(depth);
    }

    public static void main(String[] args) {
        System.out.println("started " + System.getProperty("own"));
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        int depth = Integer.parseInt(args[1]);
        while (System.nanoTime() < end) {
            outer(depth);
        }
    }
}
