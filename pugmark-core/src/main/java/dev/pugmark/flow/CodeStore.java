package dev.pugmark.flow;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Segment;
import dev.pugmark.image.Binary;
import dev.pugmark.image.Image;
import dev.pugmark.image.Images;
import dev.pugmark.machine.Mapping;
import dev.pugmark.model.Remarks;
import dev.pugmark.records.Misc;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the bytes behind mappings, and keeps the blocks read from them. Safe for use by many threads. */
public final class CodeStore {
    /** With more blocks than this the store starts afresh: every process has its own, at its own addresses. */
    private static final int MAX_BLOCKS = 400_000;

    private static final int LOOKUPS_BETWEEN_CHECKS = 1024;

    private static final int CORE_FILE = 4;

    private final Images images;
    private final Remarks remarks;
    /** No two overlap, so whoever holds a {@link Code} may use it for every address in it. */
    private final List<Code> given = new ArrayList<>();

    private final IdentityHashMap<Mapping, List<Code>> byMapping = new IdentityHashMap<>();
    private final IdentityHashMap<Code, IdentityHashMap<Mapping, Code>> renamed = new IdentityHashMap<>();
    private int lookups;

    /** The {@code given} code goes before any that the recording names, and a later one before an earlier. */
    public CodeStore(Images images, Remarks remarks, List<Code> given) {
        this.images = images;
        this.remarks = remarks;
        for (int i = 0; i < given.size(); i++) {
            this.given.addAll(given.get(i).visibleUnder(given.subList(i + 1, given.size())));
        }
    }

    /** {@code mapping} is the one that covers the address, if any does. */
    public Code at(@Nullable Mapping mapping, long address) {
        Code top = Code.topAt(given, address);
        if (top != null) {
            return mapping == null ? top : namedBy(mapping, top);
        }
        if (mapping == null) {
            return Code.missing(
                    address,
                    1,
                    images.unmapped(address < 0 ? Misc.KERNEL : Misc.USER),
                    address,
                    "no image covers this address");
        }
        for (Code code : codeOf(mapping)) {
            if (code.contains(address)) {
                return code;
            }
        }
        return Code.missing(
                address, 1, mapping.image(), mapping.offsetOf(address), "the file has no code for this address");
    }

    /** A dump of memory has no symbols, so it takes those of what was mapped there. */
    private synchronized Code namedBy(Mapping mapping, Code code) {
        Binary own = code.image().names().code();
        if (own != null && own.elf().type() != CORE_FILE) {
            return code;
        }
        return renamed.computeIfAbsent(code, _ -> new IdentityHashMap<>()).computeIfAbsent(mapping, _ -> {
            long start = code.contains(mapping.start()) ? mapping.start() : code.start();
            return Code.of(
                    start,
                    Code.minUnsigned(mapping.end() - start, code.start() + code.size() - start),
                    code.bytes().slice(start - code.start()),
                    mapping.image(),
                    mapping.offsetOf(start));
        });
    }

    private synchronized List<Code> codeOf(Mapping mapping) {
        if (++lookups % LOOKUPS_BETWEEN_CHECKS == 0 && blockCount() > MAX_BLOCKS) {
            byMapping.clear();
        }
        List<Code> known = byMapping.get(mapping);
        if (known == null) {
            known = new ArrayList<>();
            for (Code code : read(mapping)) {
                known.addAll(code.visibleUnder(given));
            }
            byMapping.put(mapping, known);
        }
        return known;
    }

    private long blockCount() {
        long count = 0;
        for (List<Code> codes : byMapping.values()) {
            for (Code code : codes) {
                count += code.weight();
            }
        }
        return count;
    }

    private List<Code> read(Mapping mapping) {
        Image image = mapping.image();
        long size = mapping.end() - mapping.start();
        Binary binary = image.names().code();
        if (binary == null) {
            return List.of(Code.missing(mapping.start(), size, image, mapping.offset(), whyMissing(image)));
        }
        if (image.kind() == Image.Kind.KERNEL) {
            return readKernel(mapping, binary.elf());
        }
        MappedFile file = binary.elf().file();
        if (!file.contains(mapping.offset(), 1)) {
            return List.of();
        }
        Bytes bytes = file.slice(
                mapping.offset(), Math.min(file.size() - mapping.offset(), 1 << 30), ByteOrder.LITTLE_ENDIAN);
        return List.of(Code.of(mapping.start(), size, bytes, image, mapping.offset()));
    }

    private List<Code> readKernel(Mapping mapping, ElfFile elf) {
        remarks.add(
                "kernel code is read from " + elf.file().name()
                        + ", but a kernel rewrites its code at boot, so the flow can be wrong even where there is no gap. Give a copy of the live text with --image");
        long slide = mapping.start() - mapping.image().names().addressOf(mapping.offset());
        List<Code> codes = new ArrayList<>();
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.LOAD && segment.isExecutable()) {
                long start = segment.address() + slide;
                codes.add(Code.of(
                        start, segment.fileSize(), elf.content(segment), mapping.image(), mapping.offsetOf(start)));
            }
        }
        return codes;
    }

    private static String whyMissing(Image image) {
        return switch (image.kind()) {
            case GENERATED -> "the code was made at run time, and the recording has no copy of it";
            case KERNEL -> "the recording has no copy of the kernel's code";
            default -> image.names().whyUnnamed();
        };
    }
}
