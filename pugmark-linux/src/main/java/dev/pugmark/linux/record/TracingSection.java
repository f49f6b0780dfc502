package dev.pugmark.linux.record;

import dev.pugmark.linux.event.Tracefs;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.write.Encoder;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** The header section that describes the fields of the recorded tracepoints, in trace-cmd's format. */
final class TracingSection {
    private static final byte[] MAGIC = {23, 8, 68, 't', 'r', 'a', 'c', 'i', 'n', 'g'};

    private TracingSection() {}

    /** {@code tracepoints} are named {@code system:event}. */
    static byte[] of(Tracefs tracefs, Set<String> tracepoints, int pageSize) {
        Map<String, List<String>> bySystem = new TreeMap<>();
        for (String name : tracepoints) {
            bySystem.computeIfAbsent(name.substring(0, name.indexOf(':')), _ -> new ArrayList<>())
                    .add(name);
        }
        Encoder out = new Encoder().bytes(MAGIC).terminated("0.6");
        out.u8(ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? 1 : 0)
                .u8(Long.BYTES)
                .u32(pageSize);
        for (String header : List.of("header_page", "header_event")) {
            file(out.terminated(header), tracefs.folder().resolve("events").resolve(header));
        }
        formats(out, tracefs, Objects.requireNonNullElse(bySystem.remove("ftrace"), List.of()));
        out.u32(bySystem.size());
        bySystem.forEach((system, names) -> formats(out.terminated(system), tracefs, names));
        byte[] printk = KernelFiles.bytes(tracefs.folder() + "/printk_formats");
        // No kallsyms and no saved command lines: the recording has its own.
        return out.u32(0).u32(printk.length).bytes(printk).u64(0).toArray();
    }

    private static void formats(Encoder out, Tracefs tracefs, List<String> names) {
        out.u32(names.size());
        for (String name : names) {
            file(out, tracefs.fileOf(name, "format"));
        }
    }

    private static void file(Encoder out, Path path) {
        byte[] content = KernelFiles.bytes(path.toString());
        out.u64(content.length).bytes(content);
    }
}
