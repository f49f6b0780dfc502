package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.recording.archive.Archive;
import dev.pugmark.recording.archive.Item;
import dev.pugmark.recording.archive.Role;
import dev.pugmark.recording.perfdata.KeptFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Puts the flags that describe a kernel into an archive, and takes them out again. */
public final class ArchivedFlags {
    /** Larger than any copy of a kernel's text; /proc/kcore itself is all of memory. */
    private static final long LARGEST_KCORE = 4L << 30;

    private static final List<String> KCORE_DIR = List.of("kcore", "kallsyms", "modules");

    private ArchivedFlags() {}

    /** A flag that was given wins over the archive's. */
    public static SymbolOptions fillIn(SymbolOptions given, @Nullable Archive archive) {
        if (archive == null) {
            return given;
        }
        List<Archive.Entry> folder = archive.all(Role.KCORE_DIR);
        Path kcore = or(given.kcore(), archive, Role.KCORE);
        Path kallsyms = or(given.kallsyms(), archive, Role.KALLSYMS);
        Archive.Entry inFolder = archive.find(Role.KCORE_DIR, "kallsyms");
        KernelHints hints = given.hints();
        String kaslr = setting(archive, "kaslr");
        SymbolOptions.Builder filled = new SymbolOptions.Builder();
        filled.symfs = given.symfs();
        filled.vmlinux = or(given.vmlinux(), archive, Role.VMLINUX);
        filled.kallsyms = kallsyms != null || inFolder == null ? kallsyms : inFolder.file();
        filled.guestVmlinux = or(given.guestVmlinux(), archive, Role.GUEST_VMLINUX);
        filled.guestKallsyms = or(given.guestKallsyms(), archive, Role.GUEST_KALLSYMS);
        filled.guestMount = given.guestMount();
        filled.kcore = kcore != null || folder.isEmpty()
                ? kcore
                : folder.getFirst().file().getParent();
        filled.hints = new KernelHints(
                hints.kaslr().isEmpty() && kaslr != null && kaslr.matches("\\p{XDigit}{1,16}")
                        ? OptionalLong.of(Long.parseUnsignedLong(kaslr, 16))
                        : hints.kaslr(),
                hints.isForced() || setting(archive, "force") != null,
                hints.assumptions(),
                hints.bootOptions() != null ? hints.bootOptions() : setting(archive, "boot-options"),
                or(hints.cpuinfo(), archive, Role.CPUINFO),
                hints.vmlinuz());
        return filled.build();
    }

    /** What the options name, and the kcore_dir of a {@code recording} that is a folder. */
    public static List<Item> itemsOf(SymbolOptions options, @Nullable Path recording, Findings findings) {
        List<Item> items = new ArrayList<>();
        KernelHints hints = options.hints();
        add(items, Role.VMLINUX, options.vmlinux());
        add(items, Role.KALLSYMS, options.kallsyms());
        add(items, Role.GUEST_VMLINUX, options.guestVmlinux());
        add(items, Role.GUEST_KALLSYMS, options.guestKallsyms());
        add(items, Role.CPUINFO, hints.cpuinfo());
        Path kcore = options.kcore();
        if (kcore == null
                && recording != null
                && Files.isDirectory(recording.resolve("kcore_dir"), LinkOption.NOFOLLOW_LINKS)) {
            kcore = recording.resolve("kcore_dir");
        }
        // Of the running kernel, a pass copies only the code.
        if (kcore != null && !kcore.toString().equals(KeptFile.KCORE)) {
            addKcore(items, kcore, findings);
        }
        addSetting(
                items,
                "kaslr",
                hints.kaslr().isEmpty() ? null : Long.toHexString(hints.kaslr().getAsLong()));
        addSetting(
                items,
                "force",
                hints.isForced() && (options.vmlinux() != null || options.kallsyms() != null) ? "--force" : null);
        addSetting(items, "boot-options", hints.bootOptions());
        if (!hints.assumptions().isEmpty()) {
            findings.add(FindingKind.LEFT_OUT
                    .about("--assume", "an archive does not carry --assume")
                    .remedy("; give it again when the archive is read"));
        }
        return items;
    }

    private static void addKcore(List<Item> items, Path kcore, Findings findings) {
        boolean isFolder = Files.isDirectory(kcore);
        if (sizeOf(isFolder ? kcore.resolve("kcore") : kcore) > LARGEST_KCORE) {
            findings.add(FindingKind.LEFT_OUT
                    .about(
                            kcore.toString(),
                            kcore + " is left out: it is all of a machine's memory, not a copy of its kernel's code")
                    .remedy(". Record with --kcore"));
        } else if (!isFolder) {
            add(items, Role.KCORE, kcore);
        } else {
            for (String name : KCORE_DIR) {
                // The folder may have come from someone else, with links to what is ours.
                if (Files.isRegularFile(kcore.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                    items.add(new Item(Role.KCORE_DIR, name, MappedFile.open(kcore.resolve(name))));
                }
            }
        }
    }

    private static long sizeOf(Path file) {
        try {
            return Files.size(file);
        } catch (IOException e) {
            return 0;
        }
    }

    private static void add(List<Item> items, Role role, @Nullable Path file) {
        if (file != null) {
            items.add(new Item(role, "", MappedFile.open(file)));
        }
    }

    private static void addSetting(List<Item> items, String name, @Nullable String value) {
        if (value != null) {
            items.add(new Item(Role.SETTING, name, value, MappedFile.of(Bytes.EMPTY)));
        }
    }

    private static @Nullable String setting(Archive archive, String name) {
        Archive.Entry entry = archive.find(Role.SETTING, name);
        return entry == null ? null : entry.origin();
    }

    private static @Nullable Path or(@Nullable Path given, Archive archive, Role role) {
        Archive.Entry entry = archive.find(role, "");
        return given != null || entry == null ? given : entry.file();
    }
}
