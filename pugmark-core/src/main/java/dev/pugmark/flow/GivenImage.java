package dev.pugmark.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.bytes.Bytes;
import dev.pugmark.bytes.MappedFile;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Segment;
import dev.pugmark.image.Image;
import dev.pugmark.image.Images;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Code that the user names, as {@code FILE[:OFFSET:SIZE][@ADDRESS]} with numbers in hex.
 *
 * @param size -1 where no part of the file is named
 */
public record GivenImage(Path file, long offset, long size, OptionalLong address) {
    private static final String HEX = "(?:0[xX])?(\\p{XDigit}{1,16})";

    public static GivenImage parse(String text) {
        Matcher parts = Pattern.compile("(.+?)(?::" + HEX + ":" + HEX + ")?(?:@" + HEX + ")?", Pattern.DOTALL)
                .matcher(text);
        boolean isFile = Files.exists(Path.of(text));
        if (isFile) {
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

    public List<Code> load(Images images) {
        MappedFile mapped = MappedFile.open(file);
        ElfFile elf = ElfFile.isElf(mapped) ? new ElfFile(mapped) : null;
        Image image = images.given(file, elf);
        if (elf != null && size == -1) {
            return loadSegments(elf, image);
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

    /** The address is that of the page in which the first segment begins, as in /proc/PID/maps. */
    private List<Code> loadSegments(ElfFile elf, Image image) {
        List<Segment> loaded = new ArrayList<>(elf.segments());
        loaded.removeIf(segment -> segment.type() != Segment.LOAD || segment.fileSize() == 0);
        long slide = address.isEmpty() || loaded.isEmpty()
                ? 0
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
