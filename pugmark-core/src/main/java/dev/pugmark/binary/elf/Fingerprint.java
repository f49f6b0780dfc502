package dev.pugmark.binary.elf;

import dev.pugmark.base.bytes.ContentHash;

/**
 * What tells one ELF file from another where a build id does not: BOLT and patchelf keep the id and move the code.
 *
 * @param content the hash of the whole file
 * @param code the hash of its code and of where that lies; stripping leaves it alone
 * @param layout the hash of the addresses of its code, which its separate debug file shares; 0 without sections
 */
public record Fingerprint(long content, long code, long layout) {
    public static Fingerprint of(ElfFile elf) {
        return new Fingerprint(elf.file().hash(), codeOf(elf), layoutOf(elf));
    }

    public static long codeOf(ElfFile elf) {
        ContentHash hash = new ContentHash();
        // The headers often share a segment with the code, and stripping rewrites them.
        long headers = elf.wordSize() == 8
                ? 64 + 56L * elf.segments().size()
                : 52 + 32L * elf.segments().size();
        for (Segment segment : elf.codeSegments()) {
            long start = Math.max(segment.offset(), headers);
            long end =
                    Math.min(segment.offset() + segment.fileSize(), elf.file().size());
            hash.add(segment.offset()).add(segment.address()).add(elf.file(), start, end - start);
        }
        return hash.getValue();
    }

    public static long layoutOf(ElfFile elf) {
        Section text = elf.section(".text");
        return text == null
                ? 0
                : new ContentHash()
                        .add(text.address())
                        .add(text.size())
                        .add(elf.entry())
                        .getValue();
    }
}
