package dev.pugmark.recording.perfdata;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.recording.archive.Archive;
import dev.pugmark.recording.archive.Role;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a recording or a bare trace comes from. One in a file or folder can be read many times; a pipe, once. */
public final class Input {
    private final String name;
    private final @Nullable Path path;
    private final List<MappedFile> files;
    private final @Nullable InputStream stream;
    private @Nullable Archive archive;
    private @Nullable Bare bare;
    private boolean isUrgent;
    private boolean reusesMemory;

    private Input(String name, @Nullable Path path, List<MappedFile> files, @Nullable InputStream stream) {
        this.name = name;
        this.path = path;
        this.files = files;
        this.stream = stream;
    }

    /** A file, a folder that {@code perf record --threads} or {@code --kcore} wrote, an archive, a named pipe, an Arm snapshot, or PT packets. */
    public static Input of(Path path) {
        try {
            BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
            if (attributes.isOther()) {
                return of(new FileInputStream(path.toFile()), path.toString());
            }
            if (attributes.isDirectory() && Files.exists(path.resolve("snapshot.ini"))) {
                return of(path, new Bare.ArmSnapshot(path, null));
            }
            List<MappedFile> files =
                    attributes.isDirectory() ? mapFolder(path) : List.of(MappedFile.openRecovering(path));
            if (startsWithPsb(files.getFirst())) {
                return of(path, Bare.PtPackets.of(null));
            }
            return attributes.isDirectory() || !Archive.isArchive(files.getFirst())
                    ? new Input(path.toString(), path, files, null)
                    : ofArchive(path);
        } catch (NoSuchFileException e) {
            throw new PugmarkException(
                    "cannot read " + path
                            + ": no such file. Name a recording with -i FILE, or make one with pugmark record",
                    e);
        } catch (IOException e) {
            throw Failures.of("cannot read " + path, e);
        }
    }

    public static Input of(Path path, Bare bare) {
        List<MappedFile> files = bare instanceof Bare.PtPackets ? List.of(MappedFile.open(path)) : List.of();
        Input input = new Input(path.toString(), path, files, null);
        input.bare = bare;
        return input;
    }

    private static boolean startsWithPsb(MappedFile file) {
        return file.size() >= Long.BYTES
                && file.slice(0, Long.BYTES, ByteOrder.BIG_ENDIAN).i64(0) == 0x0282028202820282L;
    }

    public static Input of(InputStream stream, String name) {
        FilesInUse.noteStream();
        return new Input(name, null, List.of(), stream);
    }

    /** A stream whose writer loses samples if it is kept waiting, so nothing may be downloaded while it is read. */
    public static Input ofUrgent(InputStream stream, String name) {
        Input input = of(stream, name);
        input.isUrgent = true;
        return input;
    }

    /**
     * Lets a stream's records be overwritten a few rounds after they came. Only for a pass with one job that keeps no sample's
     * bytes: no waits, no trace and no deferred call chains.
     */
    public Input reusingMemory() {
        reusesMemory = true;
        return this;
    }

    private static Input ofArchive(Path path) {
        Archive archive = Archive.open(path);
        List<MappedFile> files = new ArrayList<>();
        for (Archive.Entry entry : archive.all(Role.RECORDING)) {
            files.add(MappedFile.open(entry.file()));
        }
        Input input = new Input(path.toString(), path, files, null);
        input.archive = archive;
        Archive.Entry packets = archive.find(Role.SETTING, "pt-cpu");
        Archive.Entry snapshot = archive.find(Role.SNAPSHOT, "snapshot.ini");
        if (packets != null) {
            input.bare = Bare.PtPackets.of(packets.origin());
        } else if (snapshot != null) {
            input.bare = new Bare.ArmSnapshot(snapshot.file(), null);
        }
        return input;
    }

    /** Null unless the recording came in one. */
    public @Nullable Archive archive() {
        return archive;
    }

    /** Null for a recording. */
    public @Nullable Bare bare() {
        return bare;
    }

    public boolean isUrgent() {
        return isUrgent;
    }

    /** The files that make up the recording; none for a pipe. */
    public List<MappedFile> files() {
        return files;
    }

    public String name() {
        return name;
    }

    /** Null for a pipe. */
    public @Nullable Path path() {
        return path;
    }

    /** Null for a pipe or a folder. */
    public @Nullable MappedFile singleFile() {
        return files.size() == 1 ? files.getFirst() : null;
    }

    /** For those who need several passes: a pipe is first copied to a temporary file. */
    public Input repeatable() {
        try {
            return stream == null
                    ? this
                    : new Input(name, null, List.of(MappedFile.spool(Compression.unwrap(stream), name)), null);
        } catch (IOException e) {
            throw Failures.of("cannot read " + name, e);
        }
    }

    /** Begins a pass over the recording. */
    public PerfData open() {
        return open(new Findings());
    }

    /** As above, for a pass that adds to the remarks of an earlier one. */
    public PerfData open(Findings findings) {
        if (bare != null) {
            RecordReader.Part none = rest(MappedFile.of(Bytes.EMPTY), 0, ByteOrder.LITTLE_ENDIAN);
            return new PerfData(this, null, 0, new Header(findings), List.of(none), findings);
        }
        return stream == null ? openFiles(files, findings) : openStream(stream, findings);
    }

    private PerfData openFiles(List<MappedFile> mapped, Findings findings) {
        Header header = new Header(findings);
        MappedFile first = mapped.getFirst();
        if (first.size() < Preamble.SIZE) {
            first.requireWhole();
        }
        Bytes start = first.slice(0, Math.min(first.size(), Preamble.SIZE), ByteOrder.LITTLE_ENDIAN);
        Preamble preamble = Preamble.read(start.toArray(0, start.length()), first.name());
        List<RecordReader.Part> parts = new ArrayList<>();
        parts.add(
                preamble.isPipe()
                        ? rest(first, Preamble.SIZE, preamble.order())
                        : new FileHeader(first, preamble.order(), header, findings).read(preamble.headerSize()));
        // For a system-wide trace, simpleperf puts the records of what was already running in the header.
        Bytes earlier = header.features().read(Feature.SIMPLEPERF_INIT_MAP, in -> in.bytes());
        if (earlier != null) {
            parts.addFirst(rest(MappedFile.of(earlier), 0, preamble.order()));
        }
        long size = 0;
        for (MappedFile file : mapped) {
            if (size > 0) {
                parts.add(rest(file, 0, preamble.order()));
            }
            size += file.size();
            if (file.cutReason() != null) {
                findings.add(FindingKind.INPUT_CUT
                        .that(
                                file.name(),
                                " cannot be decompressed past byte " + file.size() + " (" + file.cutReason() + ")")
                        .consequence("; what came before is used"));
            }
        }
        if (mapped.size() == 1
                && archive == null
                && header.features().has(Feature.DIR_FORMAT)
                && (path == null || !Files.isDirectory(path))) {
            findings.add(FindingKind.RECORDS_SKIPPED
                    .that(name, " is one file of a recording that is a folder")
                    .remedy("; give -i the folder to read all of it"));
        }
        return new PerfData(this, preamble, size, header, parts, findings);
    }

    private PerfData openStream(InputStream raw, Findings findings) {
        try {
            InputStream in = Compression.unwrap(raw);
            byte[] start = in.readNBytes(Preamble.SIZE);
            Preamble preamble = Preamble.read(start, name);
            if (!preamble.isPipe()) {
                // The names of its events come last, so all of it has to arrive first.
                return openFiles(
                        List.of(MappedFile.spool(new SequenceInputStream(new ByteArrayInputStream(start), in), name)),
                        findings);
            }
            StreamByteSource supply = new StreamByteSource(in, name, Preamble.SIZE, preamble.order(), findings);
            supply.reusesChunks = reusesMemory;
            return new PerfData(
                    this, preamble, 0, new Header(findings), List.of(new RecordReader.Part(supply, true)), findings);
        } catch (IOException e) {
            throw Failures.of("cannot read " + name, e);
        }
    }

    private static RecordReader.Part rest(MappedFile file, long start, ByteOrder order) {
        return new RecordReader.Part(new MappedByteSource(file, start, file.size(), order), true);
    }

    private static List<MappedFile> mapFolder(Path folder) throws IOException {
        if (!Files.exists(folder.resolve("data"))) {
            throw new PugmarkException(folder
                    + " is a folder, but not a recording: it has no file named data. Name the recording with -i FILE");
        }
        FilesInUse.noteRead(folder);
        for (String name : List.of("kcore", "kallsyms", "modules")) {
            FilesInUse.noteGiven(folder.resolve("kcore_dir").resolve(name));
        }
        List<MappedFile> files = new ArrayList<>(List.of(MappedFile.openRecovering(folder.resolve("data"))));
        try (Stream<Path> entries = Files.list(folder)) {
            entries.filter(entry -> entry.getFileName().toString().matches("data\\.\\d+"))
                    .sorted(Comparator.comparingInt(
                                    (Path entry) -> entry.toString().length())
                            .thenComparing(Comparator.naturalOrder()))
                    .forEach(entry -> files.add(MappedFile.openRecovering(entry)));
        }
        return files;
    }
}
