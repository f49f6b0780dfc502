package dev.pugmark.machine.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.jit.JitDump;
import dev.pugmark.binary.jit.PythonTrampolines;
import dev.pugmark.machine.identity.ThisMachine;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What unwinding needs of the code that a process of this machine is still making: its jitdump and its map, read as
 * they grow, and its memory. Thread-safe.
 */
final class RunningCode {
    /** A sample is older than this when it is unwound, so a later look would tell no more about it. */
    private static final long LOOK_NANOS = 2_000_000;
    /** A dump is held in memory. One that outgrows this is given up, as its addresses may get other code. */
    private static final int LARGEST_DUMP = 48 << 20;

    private static final int LARGEST_READ = 4 << 20;
    private static final int DUMP_HEADER_SIZE = 40;
    private static final int CODE_WINDOW = 512;
    private static final String TRAMPOLINE = " " + PythonTrampolines.NAME_PREFIX;

    private final int pid;
    private final List<String> mapPlaces;
    /** Their sizes, by their starts. */
    private final TreeMap<Long, Long> trampolines = new TreeMap<>();

    private List<String> dumpPlaces;
    private @Nullable JitDump dump;
    private long dumpRead;
    private long mapRead;
    private long lastLook = System.nanoTime() - LOOK_NANOS;
    private boolean isMemoryRefused;

    RunningCode(int pid, @Nullable String dumpPath) {
        this.pid = pid;
        mapPlaces = List.of(inside(GeneratedCode.mapPath(ThisMachine.ownIdOf(pid))), GeneratedCode.mapPath(pid));
        dumpPlaces = dumpPath == null ? List.of() : List.of(inside(dumpPath), dumpPath);
    }

    synchronized boolean hasMap() {
        return mapPlaces.stream().anyMatch(place -> FileStamp.of(place) != null);
    }

    synchronized @Nullable Rule ruleAt(long address, Architecture arch) {
        look();
        return dump == null ? null : dump.ruleAt(address, arch);
    }

    /** See {@link GeneratedCode#codeAt}. */
    synchronized Bytes codeAt(long address, boolean isReturn, Architecture arch) {
        look();
        Map.Entry<Long, Long> trampoline = trampolines.floorEntry(address);
        if (trampoline != null && address - trampoline.getKey() < trampoline.getValue()) {
            return PythonTrampolines.codeAt(address - trampoline.getKey(), trampoline.getValue(), arch);
        }
        Bytes dumped = dump == null ? Bytes.EMPTY : dump.onlyCodeAt(address);
        // Python buffers its dump, so the functions that it called last are not there yet.
        boolean isPython = dump != null
                && !dump.loads().isEmpty()
                && dump.loads().getLast().name().startsWith(PythonTrampolines.NAME_PREFIX);
        // In memory a function's end is not known, and after a call that never returns there may be data.
        return dumped.length() > 0 || (isReturn && !isPython) ? dumped : readMemory(address);
    }

    private void look() {
        if (System.nanoTime() - lastLook >= LOOK_NANOS) {
            readMap();
            readDump();
            lastLook = System.nanoTime();
        }
    }

    private void readMap() {
        String text = new String(read(mapPlaces, mapRead, LARGEST_READ), ISO_8859_1);
        int end = text.lastIndexOf('\n') + 1;
        mapRead += end;
        for (int at = text.indexOf(TRAMPOLINE); at >= 0 && at < end; at = text.indexOf(TRAMPOLINE, at + 1)) {
            int start = text.lastIndexOf('\n', at) + 1;
            int space = text.indexOf(' ', start);
            try {
                trampolines.put(
                        Long.parseUnsignedLong(text, start, space, 16),
                        Long.parseLong(text, Math.min(space + 1, at), at, 16));
            } catch (NumberFormatException e) {
                // It is a part of some other name.
            }
        }
    }

    private void readDump() {
        byte[] added = read(dumpPlaces, dumpRead, LARGEST_DUMP + 1L - dumpRead);
        try {
            if (dumpRead + added.length > LARGEST_DUMP) {
                giveUpDump();
            } else if (added.length >= (dump == null ? DUMP_HEADER_SIZE : 1)) {
                MappedFile part = MappedFile.of(Bytes.copyOf(added, ByteOrder.nativeOrder(), dumpPlaces.getLast()));
                if (dump == null) {
                    dump = new JitDump(part);
                } else {
                    dump.append(part);
                }
                dumpRead += added.length - dump.unreadBytes();
            }
        } catch (PugmarkException e) {
            giveUpDump(); // Whoever reads the recording is told what is wrong with it.
        }
    }

    private void giveUpDump() {
        dump = null;
        dumpPlaces = List.of();
    }

    /** From the first of the places that has a regular file: anyone can put a FIFO under such a name. */
    private static byte[] read(List<String> places, long from, long most) {
        for (String place : places) {
            try {
                BasicFileAttributes file =
                        Files.readAttributes(Path.of(place), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
                if (!file.isRegularFile() || file.size() <= from) {
                    break;
                }
                try (InputStream in = Files.newInputStream(Path.of(place), LinkOption.NOFOLLOW_LINKS)) {
                    in.skipNBytes(from);
                    return in.readNBytes((int) Math.min(most, file.size() - from));
                }
            } catch (IOException | InvalidPathException e) {
                // A file that cannot be read gives no code.
            }
        }
        return new byte[0];
    }

    private Bytes readMemory(long address) {
        if (isMemoryRefused || address < 0) {
            return Bytes.EMPTY;
        }
        try (FileChannel memory = FileChannel.open(Path.of("/proc/" + pid + "/mem"))) {
            ByteBuffer code = ByteBuffer.allocateDirect(CODE_WINDOW);
            memory.read(code, address);
            return Bytes.of(code.flip(), ByteOrder.nativeOrder(), "the memory of process " + pid, address);
        } catch (IOException e) {
            isMemoryRefused = e instanceof AccessDeniedException || e instanceof NoSuchFileException;
            return Bytes.EMPTY;
        }
    }

    private String inside(String path) {
        return "/proc/" + pid + "/root" + path;
    }
}
