package dev.pugmark.machine.image;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.jit.Candidates;
import dev.pugmark.binary.jit.JitDump;
import dev.pugmark.binary.jit.PerfMap;
import dev.pugmark.binary.jit.PythonTrampolines;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.Misc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The code that one process made at run time, as its jitdump and its map file name it. */
public final class GeneratedCode {
    private final Images images;
    private final PerfData data;
    private final RuntimeFiles files;
    private final int pid;
    private final Image mapped;
    private final @Nullable Dump dump;
    /** Null unless the recording is still being made. */
    private final @Nullable Lazy<RunningCode> running;

    private final Map<String, GeneratedCode> successors = new HashMap<>();

    private volatile boolean gotDump;

    private record Dump(Image image, Lazy<Optional<JitDump>> file) {}

    GeneratedCode(Images images, RuntimeFiles files, int pid) {
        this.images = images;
        this.data = images.data();
        this.files = files;
        this.pid = pid;
        mapped = new Image(
                images, Image.Kind.GENERATED, Misc.USER, mapPath(pid), "[JIT] tid " + pid, null, this::readMap);
        dump = null;
        running = data.input().isUrgent() ? Lazy.kept(() -> new RunningCode(pid, null)) : null;
    }

    private GeneratedCode(GeneratedCode before, Dump dump) {
        images = before.images;
        data = before.data;
        files = before.files;
        pid = before.pid;
        mapped = before.mapped;
        this.dump = dump;
        running = before.running == null
                ? null
                : Lazy.kept(() -> new RunningCode(pid, dump.image().path()));
    }

    public static String mapPath(int pid) {
        return "/tmp/perf-" + pid + ".map";
    }

    /** A runtime announces its jitdump by mapping it. */
    public static boolean isJitDump(String path) {
        String name = Places.baseName(path);
        return name.startsWith("jit-") && name.endsWith(".dump");
    }

    /** Whether a mapping's path stands for memory with no binary behind it. */
    public static boolean isAnonymous(String path) {
        return path.isEmpty()
                || path.equals("//anon")
                || path.equals("[heap]")
                || path.startsWith("[stack")
                || path.startsWith("[anon:")
                || path.startsWith("/anon_hugepage")
                || path.startsWith("/dev/zero")
                || path.startsWith("/SYSV")
                || path.startsWith("/memfd:doublemapper");
    }

    /** Whether the process has a map or a jitdump. */
    public boolean isDescribed() {
        return dump != null
                || (running != null ? running.get().hasMap() : files.find(mapPath(pid), new Search()) != null);
    }

    /** The image of the addresses that no jitdump names. */
    public Image image() {
        return mapped;
    }

    /** The same code, with a jitdump from now on. */
    public GeneratedCode withDump(String path) {
        gotDump = true;
        return successors.computeIfAbsent(path, this::addDump);
    }

    private GeneratedCode addDump(String path) {
        Lazy<Optional<JitDump>> file = Lazy.kept(() -> Optional.ofNullable(readDump(path)));
        Image image = new Image(
                images,
                Image.Kind.GENERATED,
                Misc.USER,
                path,
                mapped.shortName(),
                null,
                () -> new DumpNames(file.get().orElseThrow()));
        return new GeneratedCode(this, new Dump(image, file));
    }

    /** With one, any address can mean different code at different times. */
    public boolean hasDump() {
        return dump != null;
    }

    /** The location at a time; null if the time makes no difference, and {@link #image} has the answer. */
    public @Nullable Location locate(long address, long time) {
        Optional<JitDump> file = dump == null ? Optional.empty() : dump.file().get();
        if (dump != null && file.isPresent()) {
            List<JitDump.Load> candidates =
                    sharesClock(file.get()) ? List.of() : file.get().allAt(address);
            if (candidates.size() > 1) {
                List<Symbol> functions = new ArrayList<>();
                candidates.forEach(load -> functions.add(new Symbol(load.address(), load.size(), true, load.name())));
                return mapped.locateIn(Candidates.oneOf(functions), address);
            }
            long offset = file.get().fileOffsetOf(address, sharesClock(file.get()) ? time : Long.MAX_VALUE);
            if (offset >= 0) {
                return dump.image().locate(offset);
            }
        }
        Symbol function =
                mapped.names() instanceof MapNames names && names.map().isReused(address)
                        ? names.map().at(address, time)
                        : null;
        return function == null ? null : mapped.locateIn(function, address);
    }

    /** Whether {@link #ruleAt} and {@link #codeAt} may give other answers later. */
    public boolean isStillMade() {
        return running != null;
    }

    /** The rule that the jitdump gives; null if it has none. */
    public @Nullable Rule ruleAt(long address, Architecture arch) {
        if (dump == null || running != null) {
            return dump == null ? null : requireNonNull(running).get().ruleAt(address, arch);
        }
        return dump.file().get().map(file -> file.ruleAt(address, arch)).orElse(null);
    }

    /** The instructions from an address on, which a call returns to if {@code isReturn}. Empty if they are not known. */
    public Bytes codeAt(long address, boolean isReturn, Architecture arch) {
        if (running != null) {
            return running.get().codeAt(address, isReturn, arch);
        } else if (dump != null) {
            return dump.file().get().map(file -> file.onlyCodeAt(address)).orElse(Bytes.EMPTY);
        }
        Symbol function = mapped.names().symbolAt(address);
        return function != null && function.rawName().startsWith(PythonTrampolines.NAME_PREFIX)
                ? PythonTrampolines.codeAt(address - function.start(), function.size(), arch)
                : Bytes.EMPTY;
    }

    private boolean sharesClock(JitDump file) {
        return !file.usesCpuClock() && data.header().usesMonotonicClock();
    }

    private @Nullable JitDump readDump(String path) {
        Search search = new Search();
        MappedFile file = files.find(path, search);
        try {
            if (file == null) {
                throw new PugmarkException(path + ": "
                        + search.failure(FindingKind.UNNAMED, "the file was not found")
                                .line());
            }
            JitDump read = new JitDump(file);
            if (!sharesClock(read)) {
                data.findings()
                        .add(FindingKind.NAMES_UNSURE
                                .that(path, " is not on the recording's clock")
                                .consequence(", so code at a reused address gets the names of all that was ever there")
                                .remedy(". Record with -k mono"));
            }
            if (read.unreadBytes() > 0) {
                data.findings()
                        .add(FindingKind.DAMAGED_FILE.that(
                                path, ": the last " + read.unreadBytes() + " bytes are not a whole record"));
            }
            return read;
        } catch (PugmarkException e) {
            data.findings()
                    .add(FindingKind.UNNAMED
                            .about(path, e.getMessage())
                            .consequence(". The code of process " + pid + " is not named from it")
                            .remedy("; give a copy with --symfs DIR"));
            return null;
        }
    }

    private Names readMap() {
        Search search = new Search();
        MappedFile file = files.find(mapPath(pid), search);
        if (file == null && gotDump) {
            return Names.OfTable.none("this code was made at run time, and the process's jitdump does not list it");
        } else if (file == null) {
            return Names.OfTable.none(
                    search.failure(
                                    FindingKind.UNNAMED,
                                    "this code was made at run time, and the process wrote no map of it")
                            .remedy(
                                    ". Start it with pugmark profile (Node.js from 12 on), or with node --perf-basic-prof --interpreted-frames-native-stack or DOTNET_PerfMapEnabled=1"));
        }
        return new MapNames(
                new PerfMap(file, files.arrivalsOf(mapPath(pid))),
                Names.because("no line of " + mapPath(pid)
                        + " covers them: the code was freed before the map was written, or made after"));
    }

    private record MapNames(PerfMap map, Finding whyUnnamed) implements Names {
        @Override
        public @Nullable Symbol symbolAt(long address) {
            return map.at(address);
        }
    }

    private record DumpNames(JitDump file) implements Names {
        @Override
        public Bytes generatedCodeAt(long offset) {
            return file.codeAt(offset);
        }

        @Override
        public Symbol symbolAt(long address) {
            JitDump.Load load = file.loadAt(address);
            return new Symbol(load.fileOffset(), load.size(), true, load.name());
        }

        @Override
        public Finding whyUnnamed() {
            return Names.because("the jitdump has no code there");
        }

        @Override
        public List<SourcePosition> sourceAt(long address) {
            SourcePosition frame = file.sourceAt(address);
            return frame == null ? List.of() : List.of(frame);
        }
    }
}
