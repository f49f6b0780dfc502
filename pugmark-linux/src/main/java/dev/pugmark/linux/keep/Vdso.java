package dev.pugmark.linux.keep;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Libc;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The code that the kernel maps into every 64-bit process, read from this one. */
public record Vdso(BuildId id, Bytes image) {
    public static final String NAME = "[vdso]";

    public static @Nullable Vdso ofThisProcess() {
        String maps = KernelFiles.text("/proc/self/maps");
        int name = maps.indexOf(" " + NAME);
        if (name < 0) {
            return null;
        }
        int line = maps.lastIndexOf('\n', name) + 1;
        int dash = maps.indexOf('-', line);
        long start = Long.parseUnsignedLong(maps, line, dash, 16);
        long end = Long.parseUnsignedLong(maps, dash + 1, maps.indexOf(' ', dash), 16);
        Bytes image = Bytes.of(Libc.view(start, end - start).asByteBuffer(), ByteOrder.nativeOrder(), NAME, 0);
        BuildId id = new ElfFile(MappedFile.of(image)).buildId();
        return id == null ? null : new Vdso(id, image);
    }
}
