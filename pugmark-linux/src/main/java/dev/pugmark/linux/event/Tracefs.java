package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.recording.records.EventAttr;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The kernel's tracepoints. */
public record Tracefs(Path folder) {
    /** Why no tracepoint can be found, with the remedy; null if they can. */
    public @Nullable String whyUnusable() {
        if (Files.isReadable(folder.resolve("events"))) {
            return null;
        }
        return Files.exists(folder) && !Files.isReadable(folder)
                ? folder + " is not readable; use sudo, or run: sudo mount -o remount,mode=755,gid=$(id -g) " + folder
                : "tracefs is not mounted; run: sudo mount -t tracefs nodev " + folder;
    }

    /** The names, as {@code system:event}, that match the globs. */
    public List<String> names(String systemGlob, String eventGlob) {
        Pattern systems = Pattern.compile(Names.globToRegex(systemGlob));
        Pattern events = Pattern.compile(Names.globToRegex(eventGlob));
        List<String> names = new ArrayList<>();
        for (String system : KernelFiles.names(folder.resolve("events"))) {
            Path inside = folder.resolve("events").resolve(system);
            for (String event : systems.matcher(system).matches() ? KernelFiles.names(inside) : List.<String>of()) {
                if (events.matcher(event).matches()
                        && Files.exists(inside.resolve(event).resolve("id"))) {
                    names.add(system + ":" + event);
                }
            }
        }
        return names;
    }

    EventSpec event(String name) {
        Path file = fileOf(name, "id");
        long id = KernelFiles.number(file.toString(), -1);
        if (id < 0) {
            throw new PugmarkException(
                    "cannot read " + file + "; use sudo, or run: sudo mount -o remount,gid=$(id -g) " + folder);
        }
        return EventSpec.of(name, EventAttr.TYPE_TRACEPOINT, id).withSetting(EventSpec.TRACEPOINT, name);
    }

    public Path fileOf(String tracepoint, String file) {
        return folder.resolve("events").resolve(tracepoint.replace(':', '/')).resolve(file);
    }
}
