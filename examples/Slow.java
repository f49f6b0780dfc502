import java.util.ArrayList;
import java.util.List;

/** A program that is slow for two reasons, which a profile shows: a search through a list, and a pause in a loop. */
public class Slow {
    static List<String> withoutDuplicates(List<String> words) {
        List<String> unique = new ArrayList<>();
        for (String word : words) {
            if (!unique.contains(word)) {
                unique.add(word);
            }
        }
        return unique;
    }

    static void sendInBatches(List<String> words) throws InterruptedException {
        for (int sent = 0; sent < words.size(); sent += 1000) {
            Thread.sleep(25);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 40_000; i++) {
            words.add("word " + i);
        }
        sendInBatches(withoutDuplicates(words));
    }
}
