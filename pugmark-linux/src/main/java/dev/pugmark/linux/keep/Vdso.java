package dev.pugmark.linux.keep;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Libc;
import dev.pugmark.machine.identity.ThisMachine;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The code that the kernel maps into every process of one word size. */
public record Vdso(BuildId id, Bytes image) {
    public static final String NAME = "[vdso]";

    /** Null until it is asked of a 32-bit process that is still running. */
    public static @Nullable Vdso ofNarrowProcess(int pid) {
        ElfFile elf = ThisMachine.narrowVdso(pid);
        BuildId id = elf == null ? null : elf.buildId();
        return elf == null || id == null
                ? null
                : new Vdso(id, elf.file().slice(0, elf.file().size(), elf.order()));
    }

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
