package dev.pugmark.image;

import dev.pugmark.model.BuildId;
import dev.pugmark.perfdata.PerfData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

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
                || (id != null
                        && new Places(SymbolOptions.DEFAULT).caches(id, "elf").contains(found));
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
