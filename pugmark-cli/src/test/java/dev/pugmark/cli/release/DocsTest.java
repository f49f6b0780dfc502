package dev.pugmark.cli.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Commands;
import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's links lead somewhere, and its comparison with perf is true of the commands. */
class DocsTest {
    private static final String COMMANDS = "Commands";

    @Test
    void everyRelativeLinkAndAnchorResolves() throws IOException {
        List<String> broken = new ArrayList<>();
        int links = 0;
        for (Path page : pages()) {
            for (String link : matches("]\\(([^):]+)\\)", prose(page))) {
                links++;
                String[] parts = link.split("#", 2);
                Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
                if (!Files.exists(target)
                        || (parts.length == 2 && !anchors(target).contains(parts[1]))) {
                    broken.add(page.getFileName() + ": " + link);
                }
            }
        }
        assertThat(links).isGreaterThan(100);
        assertThat(broken).isEmpty();
    }

    @Test
    void whatIsListedAsWorkingExistsAndWhatIsListedAsMissingDoesNot() throws IOException {
        Map<String, Set<String>> namesByHeading = new HashMap<>();
        for (Commands.Entry command : Commands.ALL) {
            namesByHeading.computeIfAbsent(COMMANDS, _ -> new TreeSet<>()).add(command.name());
            namesByHeading.put(
                    command.name(),
                    command.parser().getCommandSpec().optionsMap().keySet());
        }
        List<String> wrong = new ArrayList<>();
        Set<String> checked = new TreeSet<>();
        String heading = "";
        for (String line : Files.readAllLines(Prerequisites.root().resolve("docs/from-perf.md"))) {
            if (line.startsWith("#")) {
                heading = line.replaceFirst("#+ ", "");
            } else if (line.matches("\\| (Same|Differs|Missing) \\|.*")) {
                boolean isListedAsWorking = !line.startsWith("| Missing");
                for (String name : matches("`([^`]+)`", line.split("\\|", -1)[2])) {
                    checked.add(heading);
                    if (namesByHeading.getOrDefault(heading, Set.of()).contains(name) != isListedAsWorking) {
                        wrong.add(heading + " " + name + (isListedAsWorking ? " is missing" : " exists"));
                    }
                }
            }
        }
        assertThat(checked).contains(COMMANDS, "record", "stat", "report", "script");
        assertThat(namesByHeading.keySet()).containsAll(checked);
        assertThat(wrong).isEmpty();
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> top = Files.list(Prerequisites.root());
                Stream<Path> docs = Files.list(Prerequisites.root().resolve("docs"))) {
            return Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList();
        }
    }

    /** As GitHub makes them from the headings. */
    private static List<String> anchors(Path page) throws IOException {
        return matches("(?m)^#+ (.+)$", prose(page)).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    /** Without the blocks of code, where a {@code #} starts no heading. */
    private static String prose(Path page) throws IOException {
        return Files.readString(page).replaceAll("(?ms)^```.*?^```", "");
    }

    private static List<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
