package dev.pugmark.trace.coresight;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.text.Printable;
import dev.pugmark.trace.etm.Etm3Config;
import dev.pugmark.trace.etm.EtmConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the .ini files of an Arm debug snapshot say: its buffers, the sources that wrote to them, and the memory of the cores. */
public record Snapshot(Path folder, List<Buffer> buffers, List<Source> sources, List<Dump> dumps) {
    /** {@code files} follow on from one another. */
    public record Buffer(String name, List<Path> files, String format) {}

    /**
     * A trace source.
     *
     * @param core its place among the cores; -1 if it belongs to none
     */
    public record Source(String name, int traceId, Set<String> buffers, int core, Protocol protocol) {}

    /**
     * A copy of memory.
     *
     * @param length -1 for the rest of the file
     * @param space which exception levels and security states see it; empty if all do
     */
    public record Dump(int core, Path file, long address, long offset, long length, String space) {}

    /** The files that it is made of. A snapshot may be someone else's, so one that names a file elsewhere is refused. */
    public Set<Path> filesBesideIndex() {
        Ini index = new Ini(Files.isDirectory(folder) ? folder.resolve("snapshot.ini") : folder);
        Set<Path> files = new LinkedHashSet<>(List.of(index.file, index.sibling(index.text("trace", "metadata"))));
        index.entries("device_list").forEach(device -> files.add(index.sibling(device.value())));
        buffers.forEach(buffer -> files.addAll(buffer.files()));
        dumps.forEach(dump -> files.add(dump.file()));
        files.removeIf(file -> !Files.exists(file));
        for (Path file : files) {
            String name = file.getFileName().toString();
            if (Files.isSymbolicLink(file) || !file.equals(index.sibling(name)) || !name.matches("[^\\p{Cntrl}]+")) {
                throw new PugmarkException(
                        file + " is not a plain file in the snapshot's own folder; put it there and name it so");
            }
        }
        return files;
    }

    public static Snapshot read(Path folder) {
        Path index = Files.isDirectory(folder) ? folder.resolve("snapshot.ini") : folder;
        if (!Files.isRegularFile(index) || !index.toString().endsWith(".ini")) {
            throw new PugmarkException("--arm-snapshot " + folder + " is not a folder with a snapshot.ini in it");
        }
        Ini snapshot = new Ini(index);
        Ini trace = new Ini(snapshot.sibling(snapshot.text("trace", "metadata")));
        List<Buffer> buffers = buffersOf(trace);
        List<Ini> cores = new ArrayList<>();
        List<Ini> units = new ArrayList<>();
        List<Dump> dumps = new ArrayList<>();
        for (Ini.Entry entry : snapshot.entries("device_list")) {
            Ini device = new Ini(snapshot.sibling(entry.value()));
            String kind = String.valueOf(device.find("device", "class"));
            addDumps(device, kind.equals("core") ? cores.size() : -1, dumps);
            if (kind.equals("core")) {
                cores.add(device);
            } else if (kind.equals("trace_source")) {
                units.add(device);
            }
        }
        List<Source> sources = new ArrayList<>();
        for (Ini unit : units) {
            sources.add(sourceOf(unit, trace, cores, buffers));
        }
        return new Snapshot(folder, buffers, sources, dumps);
    }

    private static List<Buffer> buffersOf(Ini trace) {
        List<Buffer> buffers = new ArrayList<>();
        for (String section : listOf(trace.text("trace_buffers", "buffers"))) {
            List<Path> files = new ArrayList<>();
            for (String name : listOf(trace.text(section, "file"))) {
                files.add(trace.sibling(name));
            }
            buffers.add(new Buffer(trace.text(section, "name"), files, trace.text(section, "format")));
        }
        return buffers;
    }

    private static void addDumps(Ini device, int core, List<Dump> dumps) {
        for (String section : device.sectionNames()) {
            if (section.startsWith("dump")) {
                dumps.add(new Dump(
                        core,
                        device.sibling(device.text(section, "file")),
                        device.number(section, "address"),
                        device.number(section, "offset", 0),
                        device.number(section, "length", -1),
                        Objects.requireNonNullElse(device.find(section, "space"), "")));
            }
        }
    }

    private static Source sourceOf(Ini unit, Ini trace, List<Ini> cores, List<Buffer> all) {
        String name = unit.text("device", "name");
        String type = unit.text("device", "type");
        String named = trace.find("source_buffers", name);
        // With one buffer, the table may be left out.
        boolean isImplied = all.size() == 1 && trace.entries("source_buffers").isEmpty();
        Set<String> buffers =
                Set.copyOf(named != null ? listOf(named) : isImplied ? List.of(all.getFirst().name) : List.of());
        int core = coreOf(name, unit.find("device", "location"), trace, cores);
        Protocol protocol = new Protocol.Undecoded(Printable.of(type));
        String coreType = core < 0 ? "" : String.valueOf(cores.get(core).find("device", "type"));
        boolean isMicrocontroller = coreType.startsWith("Cortex-M") || coreType.endsWith("-M");
        if (type.startsWith("ETM3") || type.startsWith("PTM") || type.startsWith("PFT")) {
            protocol = new Protocol.Instructions(new Etm3Config(
                    unit.number("regs", "ETMCR"),
                    unit.number("regs", "ETMIDR"),
                    unit.number("regs", "ETMCCER", 0),
                    !type.startsWith("ETM3"),
                    isMicrocontroller));
        } else if (type.startsWith("ETM4") || type.startsWith("ETE")) {
            protocol = new Protocol.Instructions(EtmConfig.of(
                    unit.number("regs", "TRCCONFIGR"),
                    unit.number("regs", "TRCIDR0"),
                    type.startsWith("ETE") ? 0xff0 : unit.number("regs", "TRCIDR1", 0x400),
                    unit.number("regs", "TRCIDR2"),
                    unit.number("regs", "TRCIDR8", 0),
                    unit.number("regs", "TRCDEVARCH", 0),
                    isMicrocontroller));
        }
        return new Source(name, traceIdOf(unit), buffers, core, protocol);
    }

    private static int coreOf(String source, @Nullable String location, Ini trace, List<Ini> cores) {
        for (Ini.Entry entry : trace.entries("core_trace_sources")) {
            boolean isIt = entry.value().equals(source) || entry.value().equals("@" + location);
            for (int i = 0; isIt && i < cores.size(); i++) {
                if (entry.key().equals(cores.get(i).find("device", "name"))) {
                    return i;
                }
            }
        }
        return -1;
    }

    private static int traceIdOf(Ini unit) {
        long ofSoftware = unit.number("regs", "STMTCSR", unit.number("regs", "ITMTCR", 0)) >> 16;
        return (int) unit.number("regs", "TRCTRACEIDR", unit.number("regs", "ETMTRACEIDR", ofSoftware)) & 0x7f;
    }

    private static List<String> listOf(String text) {
        List<String> items = new ArrayList<>();
        for (String item : text.split(",", -1)) {
            if (!item.isBlank()) {
                items.add(item.strip());
            }
        }
        return items;
    }
}
