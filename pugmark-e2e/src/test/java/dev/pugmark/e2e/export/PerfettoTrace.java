package dev.pugmark.e2e.export;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A trace as protoc decodes it, with its slices nested the way Perfetto does it: by time, then by order. */
final class PerfettoTrace {
    record Slice(String track, String name, int depth, long start, long end, long instructions) {}

    /** In the order in which they end. */
    final List<Slice> slices = new ArrayList<>();

    final List<String> instants = new ArrayList<>();
    /** As {@code 8/Wake-ups 5000 -> 7/Wake-ups 5000}. */
    final List<String> flows = new ArrayList<>();

    /** The nanoseconds of the slices that have a stack, by that stack. */
    final Map<String, Long> durations = new TreeMap<>();

    /** By stack, as in {@code outer;inner}. */
    final Map<String, Long> samples = new TreeMap<>();

    /** A packet's values by their paths, such as {@code track_event.type}. */
    private record Packet(Map<String, List<String>> fields) {
        String get(String path) {
            return fields.getOrDefault(path, List.of("")).getFirst();
        }

        long time() {
            return Long.parseLong(get("timestamp"));
        }
    }

    private final Map<String, Packet> defined = new HashMap<>();

    PerfettoTrace(Path file) {
        List<Packet> events = new ArrayList<>();
        for (Packet packet : decode(file)) {
            packet.fields.forEach((path, values) -> {
                if (path.endsWith(".iid") || path.endsWith(".uuid")) {
                    defined.put(path.substring(0, path.lastIndexOf('.')) + values.getFirst(), packet);
                }
            });
            if (!packet.get("track_event.type").isEmpty()) {
                events.add(packet);
            } else if (!packet.get("perf_sample.tid").isEmpty()) {
                samples.merge(stackOf(packet), 1L, Long::sum);
            }
        }
        events.sort(Comparator.comparingLong(Packet::time));
        nest(events);
    }

    private void nest(List<Packet> events) {
        Map<String, Deque<Packet>> open = new HashMap<>();
        Map<String, String> sources = new HashMap<>();
        for (Packet event : events) {
            String track = event.get("track_event.track_uuid");
            String place = trackName(track) + " " + event.time();
            sources.put(event.get("track_event.flow_ids"), place);
            if (!event.get("track_event.terminating_flow_ids").isEmpty()) {
                flows.add(sources.get(event.get("track_event.terminating_flow_ids")) + " -> " + place);
            }
            Deque<Packet> stack = open.computeIfAbsent(track, _ -> new ArrayDeque<>());
            switch (event.get("track_event.type")) {
                case "TYPE_SLICE_BEGIN" -> stack.push(event);
                case "TYPE_INSTANT" -> instants.add(nameOf(event));
                default -> {
                    Packet begin = stack.pop();
                    String frames = begin.get("track_event.debug_annotations.string_value_iid");
                    if (!frames.isEmpty()) {
                        durations.merge(
                                lookUp("interned_data.debug_annotation_string_values", frames, "str")
                                        .getFirst(),
                                event.time() - begin.time(),
                                Long::sum);
                    }
                    long count = Long.parseLong("0" + event.get("track_event.debug_annotations.int_value"));
                    slices.add(new Slice(
                            trackName(track), nameOf(begin), stack.size(), begin.time(), event.time(), count));
                }
            }
        }
        assertThat(open.values()).allMatch(Deque::isEmpty);
    }

    private String trackName(String id) {
        String parent = lookUp("track_descriptor", id, "parent_uuid").getFirst();
        return (parent.isEmpty() ? "" : trackName(parent) + "/")
                + lookUp("track_descriptor", id, "thread.tid").getFirst()
                + lookUp("track_descriptor", id, "name").getFirst();
    }

    private String nameOf(Packet event) {
        return lookUp("interned_data.event_names", event.get("track_event.name_iid"), "name")
                .getFirst();
    }

    private String stackOf(Packet sample) {
        return lookUp("interned_data.callstacks", sample.get("perf_sample.callstack_iid"), "frame_ids").stream()
                .map(frame -> lookUp("interned_data.frames", frame, "function_name_id")
                        .getFirst())
                .map(name -> lookUp("interned_data.function_names", name, "str").getFirst())
                .collect(Collectors.joining(";"));
    }

    private List<String> lookUp(String table, String id, String field) {
        return requireNonNull(defined.get(table + id), table + id)
                .fields
                .getOrDefault(table + "." + field, List.of(""));
    }

    private static List<Packet> decode(Path file) {
        String published = System.getenv("PERFETTO_PROTO");
        Path schema = published != null
                ? Path.of(published)
                : Prerequisites.root().resolve("pugmark-e2e/src/test/resources/export/perfetto-subset.proto");
        Run run = Run.of(new ProcessBuilder(
                        Prerequisites.tool("protoc"),
                        "--decode=perfetto.protos.Trace",
                        "-I" + schema.getParent(),
                        schema.toString())
                .redirectInput(file.toFile()));
        List<Packet> packets = new ArrayList<>();
        List<String> path = new ArrayList<>();
        for (String indented : run.lines()) {
            String line = indented.strip();
            assertThat(Character.isDigit(line.charAt(0)))
                    .as("the schema lacks %s in %s", line, path)
                    .isFalse();
            if (line.equals("}")) {
                path.removeLast();
            } else if (line.endsWith(" {")) {
                path.add(line.substring(0, line.length() - 2) + ".");
                if (path.size() == 1) {
                    packets.add(new Packet(new HashMap<>()));
                }
            } else {
                int colon = line.indexOf(": ");
                packets.getLast()
                        .fields
                        .computeIfAbsent(
                                String.join("", path.subList(1, path.size())) + line.substring(0, colon),
                                _ -> new ArrayList<>())
                        .add(line.substring(colon + 2).replace("\"", ""));
            }
        }
        return packets;
    }
}
