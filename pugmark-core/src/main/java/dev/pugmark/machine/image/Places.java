package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.bytes.ZipMember;
import dev.pugmark.binary.elf.BuildId;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The folders in which binaries and debug files are conventionally kept. */
final class Places {
    static final String DEBUG_ROOT = "/usr/lib/debug";

    private final @Nullable String symfs;

    private final Lazy<Map<String, List<String>>> ownCache =
            Lazy.kept(() -> BuildIdCache.list(CacheFolder.defaultFolder()));
    private final Lazy<Optional<FolderIndex>> index = Lazy.kept(this::readIndex);

    Places(SymbolOptions options) {
        symfs = options.symfs() == null ? null : options.symfs().toString();
    }

    /** Where {@code --symfs} would have a file, as a tree and as a flat folder; none without it. */
    List<String> underSymfs(String path) {
        if (symfs == null) {
            return List.of();
        }
        String inTree = symfs + (path.startsWith("/") ? "" : "/") + path;
        int zipEnd = path.indexOf(ZipMember.SEPARATOR);
        return zipEnd < 0
                ? List.of(inTree, symfs + "/" + baseName(path))
                : List.of(
                        inTree,
                        symfs + "/" + baseName(path),
                        symfs + "/" + path.substring(path.lastIndexOf('/', zipEnd) + 1));
    }

    /** The files under {@code --symfs} that have an id, or with null none, whatever their names. */
    List<String> renamed(@Nullable BuildId id) {
        return index.get().isPresent() ? index.get().get().with(id) : List.of();
    }

    private Optional<FolderIndex> readIndex() {
        return symfs == null || symfs.equals("/") ? Optional.empty() : Optional.of(new FolderIndex(Path.of(symfs)));
    }

    /** Under {@code --symfs}, then on this machine. For files that are then checked by their id. */
    List<String> anywhere(String path) {
        List<String> places = new ArrayList<>(underSymfs(path));
        places.add(path);
        return places;
    }

    /** Our cache and perf's; {@code perfName} is elf, vdso, debug or kallsyms. */
    List<String> caches(BuildId id, String perfName) {
        List<String> places = new ArrayList<>();
        if (perfName.equals("elf") || perfName.equals("vdso")) {
            places.addAll(
                    ownCache.get().getOrDefault(id.padded(), List.of(CacheFolder.defaultFolder() + "/" + id + ".elf")));
        }
        places.addAll(inBuildIdFolder(id, perfName));
        List<String> roots = new ArrayList<>(symfs == null ? List.of() : List.of(symfs + "/.debug"));
        // perf sets this variable for its scripts, but itself goes by its configuration.
        String chosen = System.getenv("PERF_BUILDID_DIR");
        if (chosen != null) {
            roots.add(chosen);
        }
        roots.add(CacheFolder.home() + "/.debug");
        for (String root : roots) {
            String entry = root + byId(id);
            // Before Linux 4.8 the entry was the file itself.
            places.add(Files.isRegularFile(Path.of(entry)) ? entry : entry + "/" + perfName);
        }
        return places;
    }

    /** A boot's kallsyms in our cache, and under {@code --symfs} if that is a copy of one. */
    List<String> cachedKallsyms(BuildId id, long textAddress) {
        List<String> places = new ArrayList<>(
                symfs == null ? List.of() : existing(BuildIdCache.kallsyms(Path.of(symfs), id, textAddress)));
        places.add(BuildIdCache.kallsyms(CacheFolder.defaultFolder(), id, textAddress)
                .toString());
        return places;
    }

    /** {@code --symfs} can itself be a folder of files by build id: a copy of either cache, or of {@link #DEBUG_ROOT}. */
    private List<String> inBuildIdFolder(BuildId id, String perfName) {
        if (symfs == null) {
            return List.of();
        }
        Path entry = Path.of(symfs + byId(id));
        return switch (perfName) {
            case "kallsyms" -> existing(entry.resolve(perfName));
            case "debug" -> existing(entry.resolve(perfName), Path.of(entry + ".debug"));
            default -> existing(entry.resolve(perfName), entry);
        };
    }

    private static List<String> existing(Path... files) {
        List<String> found = new ArrayList<>();
        for (Path file : files) {
            if (Files.isRegularFile(file)) {
                found.add(file.toString());
            }
        }
        return found;
    }

    List<String> debugFiles(BuildId id) {
        List<String> places = anywhere(DEBUG_ROOT + byId(id) + ".debug");
        places.addAll(caches(id, "debug"));
        places.add(CacheFolder.home() + "/.cache/debuginfod_client/" + id + "/debuginfo");
        return places;
    }

    /** Where the file that a {@code .gnu_debuglink} names may be. */
    List<String> linkedDebugFiles(String recordedPath, String foundPath, String link) {
        List<String> places = new ArrayList<>();
        for (String folder : List.of(folder(foundPath), folder(recordedPath))) {
            places.add(folder + link);
            places.add(folder + ".debug/" + link);
        }
        places.addAll(anywhere(DEBUG_ROOT + folder(recordedPath) + link));
        return places;
    }

    List<String> debugFilesByPath(String recordedPath) {
        List<String> places = anywhere(DEBUG_ROOT + recordedPath + ".debug");
        places.add((symfs == null ? "" : symfs) + DEBUG_ROOT + recordedPath);
        return places;
    }

    List<String> kernels(String release) {
        List<String> places = new ArrayList<>();
        for (String path : List.of(
                DEBUG_ROOT + "/boot/vmlinux-" + release,
                DEBUG_ROOT + "/lib/modules/" + release + "/vmlinux",
                "/lib/modules/" + release + "/build/vmlinux",
                "/boot/vmlinux-" + release,
                "vmlinux")) {
            places.addAll(anywhere(path));
        }
        return places;
    }

    static String baseName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    static String folder(String path) {
        return path.substring(0, path.lastIndexOf('/') + 1);
    }

    private static String byId(BuildId id) {
        return "/.build-id/" + id.hex().substring(0, 2) + "/" + id.hex().substring(2);
    }
}
