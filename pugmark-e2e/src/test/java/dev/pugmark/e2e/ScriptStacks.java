package dev.pugmark.e2e;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the stacks that {@code pugmark script} prints. */
final class ScriptStacks {
    /** {@code names} are outermost first. */
    record Sample(int tid, long time, List<String> names) {
        /** The stack without the frames whose names are not among {@code kept}. */
        String folded(Set<String> kept) {
            return names.stream().filter(kept::contains).collect(Collectors.joining(";"));
        }
    }

    private ScriptStacks() {}

    static List<Sample> of(Path recording, Object... moreArgs) {
        Stream<Object> args = Stream.of("script", "-i", recording, "--no-inline", "--ns", "-F", "tid,time,ip,sym");
        List<Sample> samples = new ArrayList<>();
        for (String line :
                Pugmark.run(Stream.concat(args, Stream.of(moreArgs)).toArray()).lines()) {
            String[] words = line.strip().split("\\s+", -1);
            if (line.startsWith("\t")) {
                samples.getLast().names.addFirst(words[1]);
            } else if (!line.isBlank()) {
                long time = Long.parseLong(words[1].replace(".", "").replace(":", ""));
                samples.add(new Sample(Integer.parseInt(words[0]), time, new ArrayList<>()));
            }
        }
        return samples;
    }

    /** Every stack that the corpus's workload can have. */
    static List<String> legalStacks() throws IOException {
        return Files.readAllLines(Prerequisites.corpus("unwind/legal.folded"));
    }

    static Set<String> namesIn(List<String> foldedStacks) {
        return foldedStacks.stream()
                .flatMap(stack -> Stream.of(stack.split(";", -1)))
                .collect(Collectors.toSet());
    }
}
