import java.lang.management.ManagementFactory;
import java.util.Arrays;

/** See planted.c. */
public class Planted {
    static long p_inner(long x) { return x * 31 + 7; }

    static long p_middle(long x) { return p_inner(x) + p_inner(x >> 3); }

    static long p_outer(long x) {
        for (int i = 0; i < 100_000; i++) x += p_middle(x);
        return x;
    }

    static long p_spin(long x) {
        for (int i = 0; i < 300_000; i++) x = x * 31 + (x >> 7);
        return x;
    }

    static long p_deep(int depth, long x) { return depth == 1 ? p_spin(x) : p_deep(depth - 1, x); }

    static int p_compare(String a, String b) { return a.compareTo(b); }

    static long p_sort() {
        String[] words = new String[2000];
        for (int i = 0; i < words.length; i++) words[i] = Integer.toString(i * 7919 % 5003);
        Arrays.sort(words, Planted::p_compare);
        return words[9].length();
    }

    static long p_work(int seconds) {
        long x = 1;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < seconds * 1e9) {
            x += p_outer(x) + p_deep(20, x) + p_sort();
        }
        return x;
    }

    public static void main(String[] args) { p_work(Integer.parseInt(args[0])); }
}
