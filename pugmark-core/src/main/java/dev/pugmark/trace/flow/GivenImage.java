package dev.pugmark.trace.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.symbols.SymbolTable;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Names;
import dev.pugmark.recording.archive.Archive;
import dev.pugmark.recording.archive.Role;
import java.io.File;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Code that the user names, as {@code FILE[:OFFSET:SIZE][@ADDRESS]} with numbers in hex.
 *
 * @param size -1 where no part of the file is named
 */
public record GivenImage(Path file, long offset, long size, OptionalLong address) {
    private static final String HEX = "(?:0[xX])?(\\p{XDigit}{1,16})";

    private static final int SHORTEST_TEXT = 80;

    public static GivenImage parse(String text) {
        Matcher parts = Pattern.compile("(.+?)(?::" + HEX + ":" + HEX + ")?(?:@" + HEX + ")?", Pattern.DOTALL)
                .matcher(text);
        // Windows allows no colon in a Path.
        if (new File(text).exists()) {
            return new GivenImage(Path.of(text), 0, -1, OptionalLong.empty());
        }
        if (!parts.matches() || !Files.exists(Path.of(parts.group(1)))) {
            throw new PugmarkException("--image " + text
                    + ": no such file. The form is FILE[:OFFSET:SIZE][@ADDRESS], with numbers in hex");
        }
        return new GivenImage(
                Path.of(parts.group(1)),
                parts.group(2) == null ? 0 : Long.parseUnsignedLong(parts.group(2), 16),
                parts.group(3) == null ? -1 : Long.parseUnsignedLong(parts.group(3), 16),
                parts.group(4) == null
                        ? OptionalLong.empty()
                        : OptionalLong.of(Long.parseUnsignedLong(parts.group(4), 16)));
    }

    /** Those that an archive carries, if there is one, and then the {@code given}, which so lie on top. */
    public static List<GivenImage> withArchived(List<GivenImage> given, @Nullable Archive archive) {
        List<GivenImage> all = new ArrayList<>();
        for (Archive.Entry entry : archive == null ? List.<Archive.Entry>of() : archive.all(Role.IMAGE)) {
            Matcher parts = Pattern.compile("\\d+ " + HEX + ":" + HEX + "(?:@" + HEX + ")?")
                    .matcher(entry.key());
            if (!parts.matches()) {
                throw new PugmarkException(
                        "the archive does not say where the code of " + entry.origin() + " lies; it is damaged");
            }
            all.add(new GivenImage(
                    entry.file(),
                    Long.parseUnsignedLong(parts.group(1), 16),
                    Long.parseUnsignedLong(parts.group(2), 16),
                    parts.group(3) == null
                            ? OptionalLong.empty()
                            : OptionalLong.of(Long.parseUnsignedLong(parts.group(3), 16))));
        }
        all.addAll(given);
        return all;
    }

    /** All but the file, as an archive notes it after a serial number. */
    public String placement() {
        return Long.toHexString(offset) + ":" + Long.toHexString(size)
                + (address.isEmpty() ? "" : "@" + Long.toHexString(address.getAsLong()));
    }

    /** As the user typed it, even if that was when the archive was made. */
    public String nameIn(@Nullable Archive archive) {
        for (Archive.Entry entry : archive == null ? List.<Archive.Entry>of() : archive.all(Role.IMAGE)) {
            if (entry.file().equals(file)) {
                return entry.origin();
            }
        }
        return file.toString();
    }

    public List<Code> load(Images images) {
        return load(images, _ -> OptionalLong.empty());
    }

    /** {@code kaslr} finds, for a kernel with these symbols, how far it was moved. It is asked if the user has not said. */
    public List<Code> load(Images images, Function<SymbolTable, OptionalLong> kaslr) {
        MappedFile mapped = MappedFile.open(file);
        ObjdumpListing listing = size == -1 && TextFiles.isText(mapped) ? new ObjdumpListing(mapped) : null;
        if (listing != null && !listing.runs.isEmpty()) {
            return loadListing(listing, images, kaslr);
        }
        // A few bytes of code can look like text. More of them can be given as FILE:OFFSET:SIZE@ADDRESS.
        if (listing != null && (address.isEmpty() || mapped.size() > SHORTEST_TEXT)) {
            throw new PugmarkException(
                    file
                            + " is text, but has no line with an address and the bytes of an instruction. Give the output of objdump -d, without --no-show-raw-insn");
        }
        ElfFile elf = ElfFile.isElf(mapped) ? new ElfFile(mapped) : null;
        String name = nameIn(images.data().input().archive());
        Image image = elf != null
                ? images.given(name, elf)
                : images.given(name, new Names.OfDump(mapped, address.orElse(0) - offset));
        if (elf != null && size == -1) {
            return loadSegments(
                    elf,
                    image,
                    elf.type() == ElfFile.CORE ? 0 : images.hints().kaslr().orElse(0));
        }
        if (!mapped.contains(offset, 1)) {
            throw new PugmarkException("--image " + file + " has only 0x" + Long.toHexString(mapped.size())
                    + " bytes, and so none at offset 0x" + Long.toHexString(offset));
        }
        if (address.isEmpty() && (elf == null || elf.addressOf(offset) == -1)) {
            throw new PugmarkException("--image " + file + " does not say where this code is loaded; add @ADDRESS");
        }
        // A size in whole pages may run past the end of the file.
        long rest = mapped.size() - offset;
        Bytes bytes = mapped.slice(offset, size < 0 ? rest : Math.min(size, rest), ByteOrder.LITTLE_ENDIAN);
        long start =
                address.isPresent() ? address.getAsLong() : requireNonNull(elf).addressOf(offset);
        return List.of(Code.of(start, bytes.length(), bytes, image, offset));
    }

    /** The address is that of its first instruction. */
    private List<Code> loadListing(ObjdumpListing listing, Images images, Function<SymbolTable, OptionalLong> kaslr) {
        String name = nameIn(images.data().input().archive());
        long first = listing.runs.keySet().iterator().next();
        OptionalLong slide = address.isPresent()
                ? OptionalLong.of(address.getAsLong() - first)
                : first >= 0
                        ? OptionalLong.of(0)
                        : images.hints().kaslr().isPresent() ? images.hints().kaslr() : kaslr.apply(listing.symbols);
        if (slide.isEmpty()) {
            images.data()
                    .findings()
                    .add(FindingKind.CODE_UNSURE
                            .that(name, " is used at its own addresses")
                            .remedy(". If the kernel was moved at boot, give the offset with --kaslr HEX"));
        }
        Image image =
                images.given(name, () -> new Names.OfTable(listing.symbols, 0, "the listing has no label for them"));
        List<Code> codes = new ArrayList<>();
        listing.runs.forEach((start, run) -> codes.add(Code.of(
                start + slide.orElse(0),
                run.size(),
                Bytes.copyOf(run.toByteArray(), ByteOrder.LITTLE_ENDIAN, name),
                image,
                start)));
        return codes;
    }

    /** The address is that of the page in which the first segment begins, as in /proc/PID/maps. */
    private List<Code> loadSegments(ElfFile elf, Image image, long kaslr) {
        List<Segment> loaded = new ArrayList<>(elf.segments());
        loaded.removeIf(segment -> segment.type() != Segment.LOAD || segment.fileSize() == 0);
        long slide = address.isEmpty() || loaded.isEmpty()
                ? (!loaded.isEmpty() && loaded.getFirst().address() < 0 ? kaslr : 0)
                : address.getAsLong() - (loaded.getFirst().address() & -4096);
        List<Code> codes = new ArrayList<>();
        for (Segment segment : loaded) {
            if (segment.isExecutable()) {
                codes.add(Code.of(
                        segment.address() + slide, segment.fileSize(), elf.content(segment), image, segment.offset()));
            }
        }
        if (codes.isEmpty()) {
            throw new PugmarkException(
                    "--image " + file + " has no segment of code; name a part of it as FILE:OFFSET:SIZE@ADDRESS");
        }
        return codes;
    }
}
