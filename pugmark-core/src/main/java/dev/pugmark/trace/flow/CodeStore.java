package dev.pugmark.trace.flow;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Names;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.recording.records.Misc;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the bytes behind mappings, and keeps the blocks read from them. Safe for use by many threads. */
public final class CodeStore {
    /** With more blocks than this the store starts afresh: every process has its own, at its own addresses. */
    private static final int MAX_BLOCKS = 400_000;

    private static final int LOOKUPS_BETWEEN_CHECKS = 1024;

    private final Images images;
    private final KernelCode kernel;
    private final Pokes pokes = new Pokes();
    private final Long2ObjectOpenHashMap<Optional<Code>> unnamedPages = new Long2ObjectOpenHashMap<>();
    /** No two overlap, so whoever holds a {@link Code} may use it for every address in it. */
    private final List<Code> given = new ArrayList<>();

    private final IdentityHashMap<Mapping, List<Code>> byMapping = new IdentityHashMap<>();
    private final IdentityHashMap<Code, IdentityHashMap<Mapping, Code>> renamed = new IdentityHashMap<>();
    private int lookups;
    private boolean hasUnderlay;

    /** The {@code given} code goes before any that the recording names, and a later one before an earlier. */
    public CodeStore(Images images, Findings findings, List<Code> given) {
        this.images = images;
        kernel = new KernelCode(images, findings);
        for (int i = 0; i < given.size(); i++) {
            this.given.addAll(given.get(i).visibleUnder(given.subList(i + 1, given.size())));
        }
    }

    /** Adds given code under the rest, before decoding starts. Only the first call has an effect. */
    public void underlay(Supplier<List<Code>> codes) {
        if (!hasUnderlay) {
            hasUnderlay = true;
            List<Code> above = List.copyOf(given);
            codes.get().forEach(code -> given.addAll(code.visibleUnder(above)));
        }
    }

    /** Takes in a TEXT_POKE record. */
    public void poke(Bytes record, long time) {
        int before = record.u16(16);
        pokes.add(
                time, record.i64(8), copy(record.slice(20, before)), copy(record.slice(20L + before, record.u16(18))));
    }

    /** A record's bytes do not outlive it. */
    private static Bytes copy(Bytes bytes) {
        return Bytes.copyOf(bytes.toArray(0, bytes.length()), bytes.order(), bytes.origin());
    }

    /** Whether the user's own code covers an address. */
    public boolean isGiven(long address) {
        return Code.topAt(given, address) != null;
    }

    /** What TEXT_POKE records say, by time. */
    public Pokes pokes() {
        return pokes;
    }

    /** As it was at a time. */
    public Code at(@Nullable Mapping mapping, long address, long time) {
        Code code = at(mapping, address);
        return code.image().mode() == Misc.GUEST_KERNEL ? code : pokes.over(code, address, time);
    }

    /** {@code mapping} is the one that covers the address, if any does. */
    public Code at(@Nullable Mapping mapping, long address) {
        Code top = Code.topAt(given, address);
        if (top != null) {
            return mapping == null ? top : namedBy(mapping, top);
        }
        if (mapping == null) {
            Code unnamed = address < 0 ? unnamedPage(address & -4096) : null;
            return unnamed != null && unnamed.contains(address)
                    ? unnamed
                    : Code.missing(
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
                address,
                1,
                mapping.image(),
                mapping.offsetOf(address),
                mapping.image().kind() == Image.Kind.KERNEL
                        ? "the kernel's code that was given does not cover it; that of modules and BPF is only in live text, which record --kcore saves"
                        : "the file has no code for this address");
    }

    private synchronized @Nullable Code unnamedPage(long page) {
        return unnamedPages
                .computeIfAbsent(page, _ -> Optional.ofNullable(kernel.unnamedPage(page)))
                .orElse(null);
    }

    /** A dump of memory has no symbols, so it takes those of what was mapped there. */
    private synchronized Code namedBy(Mapping mapping, Code code) {
        Binary own = code.image().names().code();
        boolean isKernelListing =
                code.image().names() instanceof Names.OfTable && mapping.image().kind() == Image.Kind.KERNEL;
        if (isKernelListing || (own != null && own.elf().type() != ElfFile.CORE)) {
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
                count += code.blockCount();
            }
        }
        return count;
    }

    private List<Code> read(Mapping mapping) {
        Image image = mapping.image();
        long size = mapping.end() - mapping.start();
        List<Code> inKernel = image.kind() == Image.Kind.KERNEL ? kernel.of(mapping) : List.of();
        if (!inKernel.isEmpty()) {
            return inKernel;
        }
        Binary binary = image.kind() == Image.Kind.KERNEL ? null : image.names().code();
        if (binary == null) {
            return List.of(Code.missing(mapping.start(), size, image, mapping.offset(), whyMissing(image)));
        }

        MappedFile file = binary.elf().file();
        if (!file.contains(mapping.offset(), 1)) {
            return List.of();
        }
        Bytes bytes = file.slice(
                mapping.offset(), Math.min(file.size() - mapping.offset(), 1 << 30), ByteOrder.LITTLE_ENDIAN);
        return List.of(Code.of(mapping.start(), size, bytes, image, mapping.offset()));
    }

    private static String whyMissing(Image image) {
        return switch (image.kind()) {
            case GENERATED -> "the code was made at run time, and the recording has no copy of it";
            case KERNEL ->
                "the recording has no copy of the kernel's code. Give --kcore FILE or --vmlinux FILE, or record with --kcore";
            default -> image.names().whyUnnamed().line();
        };
    }
}
