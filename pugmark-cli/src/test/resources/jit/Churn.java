import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Loads one class after another, which differ only in their names, runs each, and has it unloaded. Each runs on a
 * thread named after it, so a sample says which method can be on its stack. Argument: seconds.
 */
public class Churn {
    public static class Gen00000 implements LongUnaryOperator {
        @Override
        public long applyAsLong(long x) {
            for (int i = 0; i < 2000; i++) x = x * 6364136223846793005L + (x >>> 17);
            return x;
        }
    }

    static long sink;

    public static void main(String[] args) throws Exception {
        String model = new String(
                Churn.class.getResourceAsStream("Churn$Gen00000.class").readAllBytes(), StandardCharsets.ISO_8859_1);
        System.out.println("started");
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        for (int number = 1; System.nanoTime() < end; number++) {
            String name = String.format("Gen%05d", number);
            byte[] bytes = model.replace("Gen00000", name).getBytes(StandardCharsets.ISO_8859_1);
            // Some outlast the recorder's delay even on a busy machine.
            int turns = number % 10 == 0 ? 80_000 : 6000;
            Thread thread = new Thread(() -> run(bytes, turns), name);
            thread.start();
            thread.join();
            System.gc();
        }
    }

    static void run(byte[] bytes, int turns) {
        try {
            Class<?> type = new ClassLoader() {
                final Class<?> defined = defineClass(null, bytes, 0, bytes.length);
            }.defined;
            LongUnaryOperator code = (LongUnaryOperator) type.getConstructor().newInstance();
            for (int i = 0; i < turns; i++) sink += code.applyAsLong(sink);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
