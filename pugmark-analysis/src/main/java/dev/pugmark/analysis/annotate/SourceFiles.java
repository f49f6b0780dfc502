package dev.pugmark.analysis.annotate;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Provenance;
import dev.pugmark.machine.image.Stores;
import dev.pugmark.recording.archive.Archive;
import dev.pugmark.recording.archive.Role;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Decides which source files may be read. Debug information can name any path, and a page or an archive is passed on,
 * so for those a local file is taken only if the user named its folder, or if it is plainly a source of a program that
 * they ran themselves. For one thread.
 */
public final class SourceFiles {
    /** A checkout or a copy writes a binary and its sources in any order. */
    private static final long COPIED_TOGETHER_MILLIS = 2000;

    private static final long MAX_BYTES = 16 << 20;
    private static final int NAMES_IN_A_REMARK = 3;
    private static final Set<String> EXTENSIONS =
            Set.of(("c h cc cp cpp cxx c++ hh hpp hxx h++ inc inl ipp tcc tpp cppm ixx def i ii"
                            + " s asm m mm cu cuh rs go zig d nim swift f for f77 f90 f95 f03 f08 adb ads pas ml hs jl v y l"
                            + " java kt scala cs js mjs cjs ts py pyx rb lua php dart")
                    .split(" ", -1));
    private static final List<Path> SYSTEM_FOLDERS =
            List.of(Path.of("/usr/include"), Path.of("/usr/src"), Path.of("/usr/lib/gcc"));

    /** What the text is wanted for. */
    public enum Use {
        /** {@code --no-source}. */
        NONE,
        /** To be shown to the user alone. */
        SHOW,
        /** To go into a file that is passed on. */
        EMBED
    }

    /**
     * A file that was read.
     *
     * @param name as the debug information has it
     * @param origin where it was found
     */
    public record Source(String name, String origin, String text, List<String> lines) {
        /** Counted from 1; empty past the end. Not yet made printable. */
        public String line(int number) {
            return number < 1 || number > lines.size() ? "" : lines.get(number - 1);
        }
    }

    private final Use use;
    private final List<Path> folders = new ArrayList<>();
    private final Map<Image, Map<String, Optional<Source>>> known = new HashMap<>();
    private final Map<Path, Path> firstNames = new HashMap<>();
    private final Map<String, SortedSet<String>> problems = new TreeMap<>();

    /** {@code folders} are those of {@code --source-dir}: they are searched, and what lies in them may be embedded. */
    public SourceFiles(Use use, List<Path> folders) {
        this.use = use;
        for (Path folder : folders) {
            Path real = realPath(folder);
            if (real == null || !Files.isDirectory(real)) {
                throw new PugmarkException(
                        "--source-dir " + folder + " is not a folder; give the one that holds the sources");
            }
            this.folders.add(real);
        }
    }

    /** The file that an image's debug information calls {@code name}; null if it is missing or may not be read. */
    public @Nullable Source find(Image image, String name) {
        if (use == Use.NONE) {
            return null;
        }
        return known.computeIfAbsent(image, _ -> new HashMap<>())
                .computeIfAbsent(name, _ -> Optional.ofNullable(search(image, name)))
                .orElse(null);
    }

    /** Where such a file lies on this machine, for a tool that will read it; null if it is not here. */
    public @Nullable Path locate(Image image, String name) {
        try {
            Path given = inGivenFolders(name);
            Path file = given != null ? given : Path.of(name).toAbsolutePath().normalize();
            if (!Files.isRegularFile(file)) {
                return null;
            } else if (given != null) {
                noteRival(name, given);
            }
            if (isNewerThanBinary(file, image)) {
                note(name, "newer than the binary, so the lines may not be those that were compiled");
            }
            return file;
        } catch (InvalidPathException _) {
            return null;
        }
    }

    public boolean isOff() {
        return use == Use.NONE;
    }

    /** The files that are left out or doubtful, with the reasons. */
    public List<Finding> findings() {
        List<Finding> lines = new ArrayList<>();
        problems.forEach((problem, names) -> lines.add(FindingKind.SOURCE_UNSURE
                .about(
                        names.getFirst(),
                        Numbers.count(names.size(), "source file") + " ("
                                + String.join(
                                        ", ",
                                        names.stream().limit(NAMES_IN_A_REMARK).toList())
                                + (names.size() > NAMES_IN_A_REMARK ? ", ..." : "") + "): " + problem)
                .times(names.size())));
        return lines;
    }

    private @Nullable Source search(Image image, String name) {
        try {
            Archive archive = image.owner().data().input().archive();
            Archive.Entry packed = archive == null ? null : archive.find(Role.SOURCE, Stores.sourceKey(image, name));
            if (packed != null) {
                try (InputStream in = Compression.unwrap(Files.newInputStream(packed.file()))) {
                    return read(name, packed.file().getFileSystem() + ":" + packed.file(), in);
                }
            }
            Path file = inGivenFolders(name);
            if (file != null) {
                noteRival(name, file);
                if (isNewerThanBinary(file, image)) {
                    note(name, "newer than the binary, so the lines may not be those that were compiled");
                }
                return readLocal(name, file);
            }
            file = realPath(Path.of(name));
            boolean isThere = file != null && Files.isRegularFile(file) && isSource(file);
            boolean isAllowed = file != null && isThere && (use == Use.SHOW || isOwnSource(image, file));
            if (file != null && isAllowed && !isNewerThanBinary(file, image)) {
                return readLocal(name, file);
            }
            Path fetched = image.owner().stores().fetchSource(image, name);
            if (fetched != null) {
                try (InputStream in = Files.newInputStream(fetched)) {
                    return read(name, name + " (from debuginfod)", in);
                }
            }
            note(
                    name,
                    isAllowed
                            ? "left out, as they are newer than the binary, and may not be what was compiled. --source-dir DIR shows those under DIR all the same"
                            : isThere
                                    ? "left out, as nothing shows that they belong to a program of yours. --source-dir DIR lets in those under DIR"
                                    : "not found. Give their folder with --source-dir DIR");
        } catch (IOException | InvalidPathException e) {
            note(name, "cannot be read");
        }
        return null;
    }

    /** The path itself, then ever shorter ends of it. Neither {@code ..} nor a link leads out of a folder. */
    private @Nullable Path inGivenFolders(String name) {
        Path named = Path.of(name).normalize();
        boolean isSystems = SYSTEM_FOLDERS.stream().anyMatch(named::startsWith) && Files.isRegularFile(named);
        for (int from = -1; from < named.getNameCount(); from++) {
            for (Path folder : folders) {
                // A project's string.h is not the one in /usr/include.
                if (isSystems && from == named.getNameCount() - 1 && !folder.endsWith(named.getName(from - 1))) {
                    continue;
                }
                Path file = realPath(folder.resolve(from < 0 ? named : named.subpath(from, named.getNameCount())));
                if (file != null && file.startsWith(folder) && Files.isRegularFile(file) && isSource(file)) {
                    return file;
                }
            }
        }
        return null;
    }

    /** Two paths that end alike can lead to one file of a given folder, which is then right for one of them at most. */
    private void noteRival(String name, Path file) {
        Path named = Path.of(name).normalize();
        Path first = firstNames.computeIfAbsent(file, _ -> named);
        if (!first.endsWith(named) && !named.endsWith(first)) {
            String problem = "they end alike, and --source-dir has one file for them, so its lines may be another's";
            note(first.toString(), problem);
            note(named.toString(), problem);
        }
    }

    private static boolean isSource(Path file) {
        String name = String.valueOf(file.getFileName());
        int dot = name.lastIndexOf('.');
        // The headers of the C++ library have no extension.
        return dot < 0
                ? file.toString().contains("/include/")
                : EXTENSIONS.contains(name.substring(dot + 1).toLowerCase(Locale.ROOT));
    }

    private static boolean isOwnSource(Image image, Path file) {
        if (!Provenance.ranHere(image)) {
            return false;
        }
        return SYSTEM_FOLDERS.stream().anyMatch(file::startsWith)
                || isInProject(file, realPath(Path.of("")))
                || isInProject(file, realPath(Path.of(image.path()).resolveSibling(".")));
    }

    /** A project is a folder, or the Git checkout around it. A home, or a folder at the top, is none. */
    private static boolean isInProject(Path file, @Nullable Path start) {
        Path home = Objects.requireNonNullElse(realPath(CacheFolder.home()), Path.of("/"));
        for (Path folder = start; folder != null; folder = folder.getParent()) {
            if (home.startsWith(folder) || folder.getNameCount() < 2) {
                return start != null && start.equals(file.getParent()) && !isHidden(start.relativize(file));
            }
            if ((folder.equals(start) || Files.exists(folder.resolve(".git"))) && file.startsWith(folder)) {
                return !isHidden(folder.relativize(file));
            }
        }
        return false;
    }

    private static boolean isHidden(Path relative) {
        return ("/" + relative).contains("/.");
    }

    private static boolean isNewerThanBinary(Path file, Image image) {
        Binary binary = image.names().code();
        long built = binary == null ? 0 : new File(binary.elf().file().name()).lastModified();
        return built != 0 && file.toFile().lastModified() > built + COPIED_TOGETHER_MILLIS;
    }

    private @Nullable Source readLocal(String name, Path file) throws IOException {
        FilesInUse.noteRead(file);
        try (InputStream in = Files.newInputStream(file)) {
            return read(name, file.toString(), in);
        }
    }

    private @Nullable Source read(String name, String origin, InputStream in) throws IOException {
        byte[] bytes = in.readNBytes((int) MAX_BYTES + 1);
        String text = TextFiles.verbatim(MappedFile.of(Bytes.copyOf(bytes, ByteOrder.nativeOrder(), origin)));
        if (bytes.length > MAX_BYTES || text.indexOf(0) >= 0) {
            note(name, "left out, as they are not text, or are over 16 MB");
            return null;
        }
        return new Source(name, origin, text, text.lines().toList());
    }

    private void note(String name, String problem) {
        problems.computeIfAbsent(problem, _ -> new TreeSet<>()).add(name);
    }

    private static @Nullable Path realPath(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return null;
        }
    }
}
