package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.recording.perfdata.KeptFile;
import dev.pugmark.recording.perfdata.PerfData;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the live code of the boot that was recorded. */
final class KcoreSearch {
    /** A kernel's head can lie this far before the code that was copied. KASLR moves it further. */
    private static final long LONGEST_HEAD = 1 << 20;

    private KcoreSearch() {}

    /** {@code running} gives the running kernel's symbols if that is the recorded boot, and otherwise null. */
    static @Nullable ElfFile find(PerfData data, Kernel.Request request, Supplier<@Nullable Kallsyms> running) {
        Path given = request.kcore();
        if (given != null && !given.toString().equals(KeptFile.KCORE)) {
            return checked(MappedFile.open(Files.isDirectory(given) ? given.resolve("kcore") : given), request);
        }
        Bytes kept = data.header().keptFiles().get(KeptFile.KCORE);
        Path recording = data.input().path();
        if (given == null && kept != null) {
            return checked(MappedFile.unpacking(kept), request);
        } else if (given == null && recording != null && Files.isRegularFile(recording.resolve("kcore_dir/kcore"))) {
            return checked(MappedFile.open(recording.resolve("kcore_dir/kcore")), request);
        }
        Path kcore = Path.of(KeptFile.KCORE);
        Kallsyms symbols = Files.isReadable(kcore) ? running.get() : null;
        try {
            if (symbols != null) {
                return new ElfFile(MappedFile.of(
                        Bytes.copyOf(LiveText.copy(kcore, symbols), ByteOrder.nativeOrder(), KeptFile.KCORE)));
            }
        } catch (IOException e) {
            data.findings()
                    .add(FindingKind.CODE_ABSENT.about(
                            kcore.toString(),
                            "the running kernel's code is not used, as " + kcore + " cannot be read: "
                                    + Failures.reason(e)));
        }
        if (given != null) {
            throw new PugmarkException("--kcore " + given
                    + " needs root, and a recording of this boot. Give a copy from the recorded boot");
        }
        return null;
    }

    private static ElfFile checked(MappedFile file, Kernel.Request request) {
        ElfFile core = ElfFile.isElf(file) ? new ElfFile(file) : null;
        if (core == null || core.type() != ElfFile.CORE) {
            throw new PugmarkException(
                    file.name()
                            + " is no ELF core file, so no copy of /proc/kcore. A vmlinux goes with --vmlinux, and bare code with --image FILE@ADDRESS");
        }
        long start = request.referenceAddress();
        for (Segment segment : core.segments()) {
            if (start == 0 || (segment.type() == Segment.LOAD && Math.abs(segment.address() - start) < LONGEST_HEAD)) {
                return core.requireWhole();
            }
        }
        throw new PugmarkException(
                file.name() + " is of another boot: none of its parts begins at 0x" + Long.toHexString(start)
                        + ", where the recorded kernel does. Give that boot's, or leave it out and give --vmlinux");
    }
}
