package dev.pugmark.base.text;

import java.util.List;
import java.util.Set;

/**
 * A recorder's command line, parted where the recorded program begins. That program's arguments can hold secrets. A flag
 * that is not known here is taken to have no value, which can only make the cut come too early.
 */
public final class RecordedCommand {
    private static final Set<String> SUBCOMMANDS = Set.of("record", "profile", "top");
    private static final String SHORT_WITH_VALUE = "cCDeFGjkmoprtu";
    private static final String SHORT_WITH_ATTACHED_VALUE = "ISz";
    private static final Set<String> LONG_WITH_VALUE = Set.of(
            ("affinity app branch-filter call-graph cgroup clockid control count cpu delay duration event filter freq"
                            + " max-size mmap-flush mmap-pages output pid switch-output-event symfs synth tid uid vmlinux")
                    .split(" "));

    private final List<String> words;
    private final int program;

    public RecordedCommand(List<String> recorded) {
        // Some recorders store the line as one string.
        words = recorded.size() == 1 ? List.of(recorded.getFirst().split(" ")) : recorded;
        program = findProgram();
    }

    /** The program; the recorder's own line if it ran none. */
    public String title(boolean withArguments) {
        return String.join(" ", words.subList(program < words.size() ? program : 0, end(withArguments)));
    }

    /** The recorder, its flags and the program. */
    public String line(boolean withArguments) {
        return String.join(" ", words.subList(0, end(withArguments)));
    }

    private int end(boolean withArguments) {
        return withArguments ? words.size() : Math.min(program + 1, words.size());
    }

    private int findProgram() {
        int at = 1;
        // As in "perf mem record" and "perf --no-pager record".
        for (int i = Math.min(3, words.size() - 1); i > 0; i--) {
            at = SUBCOMMANDS.contains(words.get(i)) ? i + 1 : at;
        }
        for (; at < words.size(); at++) {
            String word = words.get(at);
            if (word.equals("--")) {
                return at + 1;
            } else if (!word.startsWith("-") && !word.matches("[\\d.]+")) {
                return at;
            } else if (takesNextWord(word)) {
                at++;
            }
        }
        return words.size();
    }

    private static boolean takesNextWord(String flag) {
        if (flag.startsWith("--")) {
            return LONG_WITH_VALUE.contains(flag.substring(2));
        }
        for (int i = 1; i < flag.length() && SHORT_WITH_ATTACHED_VALUE.indexOf(flag.charAt(i)) < 0; i++) {
            if (SHORT_WITH_VALUE.indexOf(flag.charAt(i)) >= 0) {
                return i == flag.length() - 1;
            }
        }
        return false;
    }
}
