package dev.pugmark.e2e.kernel;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The corpus's kernel and its cases, and ways to compare flows. */
final class Kernels {
    private Kernels() {}

    static Path corpus(String name) {
        return Prerequisites.corpus("kernel-syscall/" + name);
    }

    static Path unpack(String name, Path folder) {
        Path target = folder.resolve(name.replace('/', '-'));
        Run.in(folder, Prerequisites.tool("zstd"), "-qdf", "--long=31", corpus(name + ".zst"), "-o", target)
                .succeeded();
        return target;
    }

    static Object[] with(List<Object> first, Object... more) {
        return Stream.concat(first.stream(), Stream.of(more)).toArray();
    }

    /** The part of the longer list that the two have in common, counting each address as often as it ran. */
    static double shared(List<String> one, List<String> other) {
        Map<String, Long> counts =
                one.stream().collect(Collectors.groupingBy(Function.identity(), HashMap::new, Collectors.counting()));
        long common = other.stream()
                .filter(address -> counts.merge(address, -1L, Long::sum) >= 0)
                .count();
        return (double) common / Math.max(one.size(), other.size());
    }

    /** The decisions of {@code kernel patches --json}, by name. */
    static Map<String, Map<?, ?>> decisions(Run listing) throws IOException {
        try (JsonParser json =
                new JsonFactory().createParser(listing.succeeded().out())) {
            json.nextToken();
            Map<String, Map<?, ?>> byName = new HashMap<>();
            for (Object decision : (List<?>) ((Map<?, ?>) read(json)).get("decisions")) {
                byName.put((String) ((Map<?, ?>) decision).get("name"), (Map<?, ?>) decision);
            }
            return byName;
        }
    }

    private static Object read(JsonParser json) throws IOException {
        if (json.currentToken() == JsonToken.START_ARRAY) {
            List<Object> items = new ArrayList<>();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                items.add(read(json));
            }
            return items;
        } else if (json.currentToken() == JsonToken.START_OBJECT) {
            Map<String, Object> fields = new HashMap<>();
            for (String name; (name = json.nextFieldName()) != null; ) {
                json.nextToken();
                fields.put(name, read(json));
            }
            return fields;
        }
        return json.getText();
    }
}
