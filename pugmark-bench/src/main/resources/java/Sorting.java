import java.util.Arrays;
import java.util.Random;
import java.util.TreeMap;

/** A fixed amount of ordinary work, on one thread. The argument is the number of rounds. */
public class Sorting {
    public static void main(String[] args) {
        Random random = new Random(1);
        long sum = 0;
        for (int round = 0; round < (args.length > 0 ? Integer.parseInt(args[0]) : 150); round++) {
            int[] numbers = random.ints(200_000).toArray();
            Arrays.sort(numbers);
            TreeMap<String, Integer> names = new TreeMap<>();
            for (int i = 0; i < 50_000; i++) names.put(Integer.toString(numbers[random.nextInt(numbers.length)]), i);
            sum += names.size();
        }
        System.exit(sum > 0 ? 0 : 1);
    }
}
