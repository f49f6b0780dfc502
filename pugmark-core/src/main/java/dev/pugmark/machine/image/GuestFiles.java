package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.binary.symbols.Kallsyms;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One guest's root folder under {@code --guestmount}: its file system with its {@code /proc}, or a copy of parts of them. */
public record GuestFiles(Path root) {
    /** An executable mapping of a file. */
    public record Region(long start, long end, long offset, String path) {}

    static Map<Integer, GuestFiles> under(@Nullable Path mount) {
        Map<Integer, GuestFiles> guests = new TreeMap<>();
        if (mount == null) {
            return guests;
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(mount)) {
            for (Path entry : entries) {
                String name = entry.getFileName().toString();
                if (name.matches("\\d{1,9}") && Files.isDirectory(entry)) {
                    guests.put(Integer.parseInt(name), new GuestFiles(entry));
                }
            }
        } catch (IOException e) {
            throw new PugmarkException("--guestmount " + mount + " cannot be listed: " + e.getMessage());
        }
        if (guests.isEmpty()) {
            throw new PugmarkException("--guestmount " + mount
                    + " has no folder that is named after a process id, as in " + mount + "/1234/proc/kallsyms");
        }
        return guests;
    }

    /** Null if there is no such file, or the path leads out of the folder. */
    public @Nullable Path file(String guestPath) {
        try {
            Path file = Path.of(root.toString(), guestPath).normalize();
            return file.toAbsolutePath().startsWith(root.toAbsolutePath().normalize()) && Files.isRegularFile(file)
                    ? file
                    : null;
        } catch (InvalidPathException e) {
            return null;
        }
    }

    /** Where its kernel's {@code _text} was in this boot; 0 if its kallsyms does not say. */
    public long kernelStart() {
        Path kallsyms = file("proc/kallsyms");
        if (kallsyms == null) {
            return 0;
        }

        return new Kallsyms(MappedFile.open(kallsyms))
                .table()
                .addressOf("_text")
                .orElse(0);
    }

    /** From {@code /proc/PID/maps}; none if that is not there. */
    public List<Region> codeOf(int pid) {
        Path maps = file("proc/" + pid + "/maps");
        List<Region> regions = new ArrayList<>();
        if (maps == null) {
            return regions;
        }
        String hex = "(\\p{XDigit}{1,16})";
        Matcher line = Pattern.compile(
                        "(?m)^\\h*+" + hex + "-" + hex + "\\h++..x.\\h++" + hex + "\\h++\\S++\\h++\\d++\\h++(/.*)$")
                .matcher(TextFiles.read(maps));
        while (line.find()) {
            regions.add(new Region(
                    Long.parseUnsignedLong(line.group(1), 16),
                    Long.parseUnsignedLong(line.group(2), 16),
                    Long.parseUnsignedLong(line.group(3), 16),
                    line.group(4).stripTrailing()));
        }
        regions.removeIf(region -> Long.compareUnsigned(region.start, region.end) >= 0);
        return regions;
    }

    /** Its own files go before those that were given for all guests. */
    SymbolOptions addTo(SymbolOptions all) {
        Path vmlinux = file("vmlinux");
        Path kallsyms = file("proc/kallsyms");
        SymbolOptions.Builder own = new SymbolOptions.Builder();
        own.symfs = root;
        own.guestVmlinux = vmlinux != null ? vmlinux : all.guestVmlinux();
        own.guestKallsyms = kallsyms != null ? kallsyms : all.guestKallsyms();
        own.hints = all.hints().forGuest();
        return own.build();
    }
}
