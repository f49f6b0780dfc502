package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The symbols of one binary that simpleperf or hiperf stored in the recording.
 *
 * @param textAddress the link-time address of its code
 * @param textOffset where that is in the file, or in the memory of a kernel module; -1 if it is where the executable mapping starts
 */
public record EmbeddedSymbols(SymbolTable table, long textAddress, long textOffset) {
    private static final int KERNEL = 0;
    private static final int MODULE = 1;
    private static final int ELF = 2;
    /** A label in assembly code has no size, and the symbol that would end it is stored only if it was sampled. */
    private static final int LABEL_REACH = 4096;

    /** All that a recording has, by path. */
    public static Map<String, EmbeddedSymbols> of(Features features) {
        Map<String, EmbeddedSymbols> files = new HashMap<>();
        files.putAll(
                features.read(Feature.SIMPLEPERF_FILE, in -> sized(in, EmbeddedSymbols::readSimpleperf), Map.of()));
        files.putAll(features.read(Feature.SIMPLEPERF_FILE2, in -> sized(in, EmbeddedSymbols::readMessage), Map.of()));
        features.readList(Feature.HIPERF_SYMBOLS, EmbeddedSymbols::readHiperf)
                .forEach(file -> files.put(file.getKey(), file.getValue()));
        // A module without symbols still says where its code was loaded.
        files.entrySet()
                .removeIf(file ->
                        file.getValue().table().isEmpty() && !file.getKey().endsWith(".ko"));
        return files;
    }

    private static Map<String, EmbeddedSymbols> sized(
            Cursor in, Function<Cursor, Map.Entry<String, EmbeddedSymbols>> reader) {
        Map<String, EmbeddedSymbols> files = new HashMap<>();
        while (in.remaining() > 0) {
            Map.Entry<String, EmbeddedSymbols> file =
                    reader.apply(in.slice(in.u32()).cursor(0));
            files.put(file.getKey(), file.getValue());
        }
        return files;
    }

    private static Map.Entry<String, EmbeddedSymbols> readSimpleperf(Cursor in) {
        String path = in.string();
        int type = in.i32();
        long textAddress = in.i64();
        SymbolTable.Builder table = new SymbolTable.Builder();
        for (int left = in.checkedCount(in.u32(), 13); left > 0; left--) {
            table.add(in.i64(), in.u32(), in.string());
        }
        long unstated = type == ELF && textAddress != 0 ? -1 : textAddress;
        long textOffset = (type == ELF || type == MODULE) && in.remaining() >= 8 ? in.i64() : unstated;
        return Map.entry(path, new EmbeddedSymbols(table.build(), textAddress, textOffset));
    }

    /** The later form is a protocol buffer with three small messages. */
    private static Map.Entry<String, EmbeddedSymbols> readMessage(Cursor in) {
        Message file = new Message(in);
        SymbolTable.Builder table = new SymbolTable.Builder();
        for (Bytes each : file.all(4)) {
            Message symbol = new Message(each.cursor(0));
            table.add(symbol.number(1), symbol.number(2), symbol.bytes(3).string(0));
        }
        long textAddress = file.number(3);
        long type = file.number(2);
        long textOffset = type == ELF || type == MODULE
                ? new Message(file.bytes(type == ELF ? 6 : 7).cursor(0)).number(1)
                : textAddress;
        return Map.entry(file.bytes(1).string(0), new EmbeddedSymbols(table.build(), textAddress, textOffset));
    }

    private static Map.Entry<String, EmbeddedSymbols> readHiperf(Cursor in) {
        String path = Features.string(in);
        int type = in.i32();
        long textAddress = in.i64();
        long textOffset = in.i64();
        Features.string(in); // The build id.
        SymbolTable.Builder table = new SymbolTable.Builder();
        for (int left = in.checkedCount(in.u32(), 16); left > 0; left--) {
            long start = in.i64();
            long size = in.u32();
            if (size != 0) {
                table.add(start, size, Features.string(in));
            } else {
                // Every address of the kernel has a name, so the nearest stored one is its own.
                table.addLabel(start, type == KERNEL ? Integer.MAX_VALUE : LABEL_REACH, Features.string(in));
            }
        }
        // Its numbers for the kinds of file have changed between releases, but only a binary states its code's place.
        return Map.entry(
                path,
                new EmbeddedSymbols(
                        table.build(), textAddress == -1 ? 0 : textAddress, textAddress == -1 ? 0 : textOffset));
    }

    private static final class Message {
        private final Map<Long, Long> numbers = new HashMap<>();
        private final Map<Long, List<Bytes>> parts = new HashMap<>();

        Message(Cursor in) {
            while (in.remaining() > 0) {
                long tag = in.uleb();
                switch ((int) tag & 7) {
                    case 0 -> numbers.put(tag >> 3, in.uleb());
                    case 2 ->
                        parts.computeIfAbsent(tag >> 3, _ -> new ArrayList<>()).add(in.slice(in.uleb()));
                    default -> throw in.damaged("a field of simpleperf's symbol table has an unknown type");
                }
            }
        }

        long number(long field) {
            return numbers.getOrDefault(field, 0L);
        }

        List<Bytes> all(long field) {
            return parts.getOrDefault(field, List.of());
        }

        Bytes bytes(long field) {
            return all(field).isEmpty() ? Bytes.EMPTY : all(field).getLast();
        }
    }
}
