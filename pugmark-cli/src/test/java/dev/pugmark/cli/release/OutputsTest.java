package dev.pugmark.cli.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.Diagnosis;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Replays the transcripts in {@code golden}: each {@code $} line is a command, followed by its exit status and its
 * standard output, or the file SCRATCH if it writes that. A word after {@code |} keeps only a part.
 */
class OutputsTest {
    private static final Pattern WORD = Pattern.compile("'([^']*)'|\\S+");
    private static final String EXAMPLES =
            Prerequisites.root().resolve("examples").toString();
    private static final String STORED = Golden.RESOURCES.resolve("stored").toString();

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"samples", "traces", "tables", "stored", "statuses", "kernel"})
    void offlineCommandsPrintWhatWasReleased(String transcript) throws IOException {
        replay(transcript, Pugmark::run);
    }

    @Test
    void liveCommandsPrintWhatWasReleased() throws IOException {
        Prerequisites.require(
                System.getProperty("os.name").equals("Linux")
                        && Diagnosis.probe(Kernel.real(), EventSpec.dummy(), Target.CALLER) == 0,
                "perf_event_open is not allowed here");
        replay("live", words -> Run.in(folder, Pugmark.command(words).toArray()));
    }

    private void replay(String name, Function<Object[], Run> runner) throws IOException {
        Golden golden = new Golden(name);
        StringBuilder transcript = new StringBuilder();
        Path scratch = folder.resolve("scratch");
        for (String line :
                golden.text().lines().filter(each -> each.startsWith("$ ")).toList()) {
            List<String> parts = List.of(line.substring(2).split(" \\| "));
            Files.deleteIfExists(scratch);
            Run run = runner.apply(WORD.matcher(parts.getFirst())
                    .results()
                    .map(word -> word.group(1) != null ? word.group(1) : word.group())
                    .map(word -> word.replace("EXAMPLES", EXAMPLES)
                            .replace("STORED", STORED)
                            .replace("SCRATCH", scratch.toString()))
                    .map(word -> word.startsWith("CORPUS/") ? Prerequisites.corpus(word.replace("CORPUS/", "")) : word)
                    .toArray());
            String output = Files.exists(scratch) ? new String(Files.readAllBytes(scratch), UTF_8) : run.out();
            String kept = switch (parts.size() > 1 ? parts.getLast() : "all") {
                case "all" -> output;
                case "head" -> output.lines().limit(12).collect(Collectors.joining("\n", "", "\n"));
                case "keys" -> keys(output);
                case "shape" ->
                    output.replaceAll("(?m)^(#.*)?\n", "")
                            .replaceAll("[\\d.]+", "N")
                            .replaceAll("[KMG]/sec", "/sec");
                case "manifest" -> manifest(scratch);
                case "status" -> "";
                default -> throw new IllegalArgumentException(line);
            };
            transcript.append(line + "\nstatus " + run.status() + "\n");
            transcript
                    .append(kept.replace(EXAMPLES, "EXAMPLES").replace(STORED, "STORED"))
                    .append('\n');
        }
        golden.check(transcript.toString());
    }

    /** The path of each value in JSON texts, with its type. */
    private static String keys(String json) throws IOException {
        Set<String> keys = new TreeSet<>();
        try (JsonParser parser = new JsonFactory().createParser(json.replaceAll("(?m)^#.*", ""))) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isScalarValue()) {
                    String path = parser.getParsingContext().pathAsPointer().toString();
                    String type = token.isNumeric() ? "number" : token.isBoolean() ? "boolean" : "text or null";
                    keys.add(path.replaceAll("/\\d+", "/*") + ": " + type + "\n");
                }
            }
        }
        return String.join("", keys);
    }

    private static String manifest(Path archive) throws IOException {
        try (ZipFile zip = new ZipFile(archive.toFile())) {
            String text =
                    new String(zip.getInputStream(zip.getEntry("manifest")).readAllBytes(), UTF_8);
            // The last field says where a file came from.
            return text.replaceAll("(?m)\t[^\t\n]*$", "\tORIGIN");
        }
    }
}
