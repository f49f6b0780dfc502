package dev.pugmark.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.bytes.Failures;
import dev.pugmark.image.Image;
import dev.pugmark.model.Json;
import dev.pugmark.model.Printable;
import dev.pugmark.model.TextBuffer;
import dev.pugmark.perfdata.Event;
import dev.pugmark.pipeline.Summary;
import dev.pugmark.profile.CodeFrame;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One HTML file with its data, script and style inside. The page's policy forbids it any request. */
final class FlameGraph {
    /** A box of the graph. The page colours it by {@code kind}. */
    private record Box(String name, String binary, String kind) implements Comparable<Box> {
        private static final Comparator<Box> ORDER =
                Comparator.comparing(Box::name).thenComparing(Box::binary).thenComparing(Box::kind);

        @Override
        public int compareTo(Box other) {
            return ORDER.compare(this, other);
        }
    }

    private FlameGraph() {}

    static void write(Selection selection, OutputStream stream) {
        // The data goes in last, so that nothing in it is taken for a placeholder.
        String page = resource("flamegraph.html")
                .replace("/*STYLE*/", resource("flamegraph.css"))
                .replace("/*SCRIPT*/", resource("flamegraph.js"));
        new TextBuffer().put(page.replace("/*DATA*/", Json.of(data(selection)))).flushTo(stream);
    }

    private static Map<String, Object> data(Selection selection) {
        StackTree<Box> tree =
                new StackTree<>(selection, FlameGraph::boxOf, comm -> new Box(Printable.of(comm), "", "thread"));
        Map<Integer, Integer> used = new LinkedHashMap<>();
        LongArrayList nodes = new LongArrayList();
        tree.walk((depth, name, _, total) -> {
            nodes.add(depth);
            nodes.add(used.computeIfAbsent(name, _ -> used.size()).longValue());
            nodes.add(total);
        });
        Summary summary = selection.profile().summary();
        Event event = selection.event();
        List<String> command = summary.data().header().features().commandLine();
        Map<String, Object> data = new LinkedHashMap<>();
        data.put(
                "title",
                Printable.of(
                        command.isEmpty()
                                ? summary.data().input().name()
                                : String.join(" ", command.subList(command.indexOf("--") + 1, command.size()))));
        data.put(
                "quality",
                event == null
                        ? "The recording has no samples: the program ran for too short a time, or only waited."
                        : Printable.of(summary.qualityLine(event)));
        data.put("unit", selection.weight() == Weight.SAMPLES ? "samples" : "events");
        data.put("remarks", summary.remarks().stream().map(Printable::of).toList());
        data.put(
                "boxes",
                used.keySet().stream()
                        .map(tree.names()::get)
                        .map(box -> List.of(box.name(), box.binary(), box.kind()))
                        .toList());
        data.put("nodes", nodes);
        return data;
    }

    private static Box boxOf(CodeFrame frame) {
        if (!(frame instanceof CodeFrame.At at)) {
            return new Box(frame.displayName(), "", "incomplete");
        }
        String name = Printable.of(at.nameOrStart());
        Image image = at.location().image();
        String kind = switch (image.kind()) {
            case KERNEL -> "kernel";
            case GENERATED -> "jit";
            case USER -> "native";
            case UNKNOWN -> "unnamed";
        };
        return new Box(
                name,
                Printable.of(image.shortName()),
                at.isInlined() ? "inlined" : at.function() == null ? "unnamed" : kind);
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(FlameGraph.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw Failures.of("cannot read " + name + " from Pugmark's own jar", e);
        }
    }
}
