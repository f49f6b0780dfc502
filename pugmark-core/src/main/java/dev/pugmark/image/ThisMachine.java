package dev.pugmark.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Notes;
import dev.pugmark.model.BuildId;
import dev.pugmark.perfdata.Feature;
import dev.pugmark.perfdata.Features;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the running system shows of itself in plain files. Where it has none, as off Linux, all answers are null. */
final class ThisMachine {
    static final String KALLSYMS = "/proc/kallsyms";

    private ThisMachine() {}

    /** Whether a recording's header names this host and kernel release. */
    static boolean isNamedIn(Features features) {
        String host = features.text(Feature.HOSTNAME);
        return host != null
                && host.equals(line("/proc/sys/kernel/hostname"))
                && Objects.equals(features.text(Feature.OSRELEASE), line("/proc/sys/kernel/osrelease"));
    }

    static @Nullable BuildId kernelBuildId() {
        byte[] notes = read("/sys/kernel/notes");
        return notes == null ? null : Notes.buildId(Bytes.copyOf(notes, ByteOrder.nativeOrder(), "/sys/kernel/notes"));
    }

    /** The kernel maps the same vDSO into this process as into any other of its word size. */
    static @Nullable ElfFile vdso() {
        byte[] maps = read("/proc/self/maps");
        for (String line : maps == null
                ? List.<String>of()
                : new String(maps, ISO_8859_1).lines().toList()) {
            if (line.endsWith(" [vdso]")) {
                long start = Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16);
                long end = Long.parseUnsignedLong(line.substring(line.indexOf('-') + 1, line.indexOf(' ')), 16);
                try (FileChannel memory = FileChannel.open(Path.of("/proc/self/mem"))) {
                    ByteBuffer copy = ByteBuffer.allocateDirect((int) (end - start));
                    memory.read(copy, start);
                    return new ElfFile(MappedFile.of(Bytes.of(copy.flip(), ByteOrder.nativeOrder(), "[vdso]", 0)));
                } catch (IOException e) {
                    return null;
                }
            }
        }
        return null;
    }

    private static @Nullable String line(String path) {
        byte[] content = read(path);
        return content == null ? null : new String(content, UTF_8).strip();
    }

    private static byte @Nullable [] read(String path) {
        // A sysctl gives its value only to the first read, so that must be a large one.
        try (InputStream in = new BufferedInputStream(new FileInputStream(path))) {
            return in.readAllBytes();
        } catch (IOException e) {
            return null;
        }
    }
}
