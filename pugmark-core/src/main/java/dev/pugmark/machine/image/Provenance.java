package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.machine.identity.ThisMachine;
import dev.pugmark.recording.archive.Archive;
import dev.pugmark.recording.archive.Item;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Tells the user's own recordings and binaries from those that came from someone else, whose paths are not to be obeyed. */
public final class Provenance {
    private Provenance() {}

    /** Whether it came in no archive, the header names this host and kernel, and the file, if there is one, is the user's or root's. */
    public static boolean isOwn(PerfData data) {
        Path file = data.input().path();
        return data.input().archive() == null
                && ThisMachine.isNamedIn(data.header().features())
                && (file == null || belongsToUser(file));
    }

    /** Whether the code is from an own recording, and its file is where it ran or where a recorder put a copy. */
    public static boolean ranHere(Image image) {
        if (!isOwn(image.owner().data())) {
            return false;
        }
        Binary binary = image.names().code();
        BuildId id = image.buildId();
        if (binary == null) {
            return image.kind() == Image.Kind.GENERATED;
        }
        String found = binary.elf().file().name();
        return found.equals(image.path())
                || (found.endsWith(".elf") && isInside(found, CacheFolder.defaultFolder()))
                || (id != null
                        && new Places(SymbolOptions.DEFAULT).caches(id, "elf").contains(found));
    }

    /**
     * Whether a file that a pass found may go into an archive or a page.
     *
     * @param takesLocalFiles whether the recording's paths are obeyed, as those of an {@linkplain #isOwn own} one are
     */
    public static boolean mayPassOn(Item item, Input input, SymbolOptions given, boolean takesLocalFiles) {
        Archive archive = input.archive();
        String origin = item.origin();
        // Anyone may make a map's name in /tmp a link.
        boolean isLink = item.role() == Role.JIT && Files.isSymbolicLink(Path.of(origin));
        return (archive != null && archive.holds(origin))
                || Stores.isDownload(origin)
                || Stream.of(given.symfs(), given.kcore(), input.path())
                        .anyMatch(named -> named != null && isInside(origin, named))
                || (takesLocalFiles && !isLink);
    }

    /** Whether an image's code may go into a page, by the same rule. No recording names the file of a kernel's code. */
    public static boolean mayPassOnCode(Image image, SymbolOptions given) {
        if (image.kind() == Image.Kind.KERNEL) {
            return true;
        }
        PerfData data = image.owner().data();
        Binary binary = image.names().code();
        boolean isOwn = isOwn(data);
        return image.owner().stores().used().stream()
                .filter(item -> binary == null
                        ? image.kind() == Image.Kind.GENERATED && item.role() == Role.JIT
                        : item.origin().equals(binary.elf().file().name()))
                .allMatch(item -> mayPassOn(item, data.input(), given, isOwn));
    }

    /** With all links resolved. */
    public static boolean isInside(String file, Path folder) {
        try {
            return Path.of(file).toRealPath().startsWith(folder.toRealPath());
        } catch (IOException | InvalidPathException e) {
            return false;
        }
    }

    private static boolean belongsToUser(Path file) {
        try {
            Object owner = Files.getAttribute(file, "unix:uid");
            return owner.equals(0) || owner.equals(Files.getAttribute(Path.of("/proc/self"), "unix:uid"));
        } catch (IOException | UnsupportedOperationException e) {
            return false;
        }
    }
}
