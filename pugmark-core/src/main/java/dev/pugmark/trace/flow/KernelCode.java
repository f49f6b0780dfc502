package dev.pugmark.trace.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Vmlinux;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.recording.records.Misc;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The best code that there is for kernel addresses: what was inferred or is live, else the file on disk. */
final class KernelCode {
    private final Images images;
    private final Findings findings;

    KernelCode(Images images, Findings findings) {
        this.images = images;
        this.findings = findings;
    }

    /** For the kernel, a module or a generated function; empty if there is none. */
    List<Code> of(Mapping mapping) {
        Kernel kernel = images.kernelOf(mapping.image());
        ElfFile live = mapping.image().mode() == Misc.KERNEL ? liveText() : null;
        Bytes inferred = kernel == null ? null : kernel.inferredText();
        if (kernel != null && inferred != null) {
            long start = requireNonNull(kernel.vmlinux()).textAddress()
                    + kernel.slide().offset();
            return List.of(Code.of(start, inferred.length(), inferred, mapping.image(), mapping.offsetOf(start)));
        } else if (live != null) {
            return fromLiveText(live, mapping);
        }
        return kernel == null ? fromModule(mapping) : fromDisk(kernel, mapping);
    }

    private List<Code> fromModule(Mapping mapping) {
        Kernel.ModuleCode module = images.codeOfModule(mapping.image());
        if (module == null) {
            return List.of();
        }
        findings.add(FindingKind.CODE_UNSURE
                .about(
                        module.text().origin(),
                        "module code is read from " + module.text().origin()
                                + ", but a kernel rewrites it when loading")
                .consequence(
                        ", so it may differ from what ran. Each call that leaves it is a gap at the end of its code")
                .headline("Kernel code assumed unpatched"));
        long start = mapping.start() - mapping.offset() + module.offset();
        return List.of(Code.of(start, module.text().length(), module.text(), mapping.image(), module.offset()));
    }

    private static List<Code> fromLiveText(ElfFile live, Mapping mapping) {
        List<Code> codes = new ArrayList<>();
        for (Segment segment : live.segments()) {
            long start =
                    Long.compareUnsigned(segment.address(), mapping.start()) > 0 ? segment.address() : mapping.start();
            if (mapping.contains(start) && segment.holds(start)) {
                codes.add(part(live, segment, start, mapping.end(), mapping.image(), mapping.offsetOf(start)));
            }
        }
        return codes;
    }

    private List<Code> fromDisk(Kernel kernel, Mapping mapping) {
        Vmlinux vmlinux = kernel.vmlinux();
        if (vmlinux == null) {
            return List.of();
        }
        ElfFile elf = vmlinux.elf();
        findings.add(FindingKind.CODE_UNSURE
                .about(
                        elf.file().name(),
                        "kernel code is read from " + elf.file().name()
                                + ", but a kernel rewrites its code at boot (alternatives, static keys, ftrace)")
                .consequence(", so it may differ from what ran")
                .remedy(". Record with --kcore, or give a copy of the live text with --kcore FILE")
                .headline("Kernel code assumed unpatched"));
        List<Code> codes = new ArrayList<>();
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD && segment.isExecutable()) {
                long start = segment.address() + kernel.slide().offset();
                codes.add(Code.of(
                        start, segment.fileSize(), elf.content(segment), mapping.image(), mapping.offsetOf(start)));
            }
        }
        return codes;
    }

    private @Nullable ElfFile liveText() {
        Kernel host = images.hostKernel();
        return host == null ? null : host.liveText();
    }

    /** Live text that no mapping names, such as a thunk. It is one page, since other code may be mapped around it. */
    @Nullable
    Code unnamedPage(long page) {
        ElfFile live = liveText();
        if (live == null) {
            return null;
        }
        for (Segment segment : live.segments()) {
            if (segment.holds(page)) {
                return part(live, segment, page, page + 4096, images.unmapped(Misc.KERNEL), page);
            }
        }
        return null;
    }

    private static Code part(ElfFile live, Segment segment, long start, long end, Image image, long offset) {
        long skipped = start - segment.address();
        Bytes bytes = live.file()
                .slice(
                        segment.offset() + skipped,
                        Code.minUnsigned(segment.fileSize() - skipped, 1 << 30),
                        ByteOrder.LITTLE_ENDIAN);
        return Code.of(start, end - start, bytes, image, offset);
    }
}
