package dev.pugmark.machine.identity;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Segment;
import dev.pugmark.recording.records.MmapRecord;
import java.util.List;

/** Whether loading a file would give the mappings of code that were recorded. */
final class Layout {
    private static final long SMALLEST_PAGE = 4 << 10;
    private static final long LARGEST_PAGE = 64 << 10;

    private Layout() {}

    static boolean contradicts(ElfFile elf, List<MmapRecord> code) {
        for (MmapRecord mmap : code) {
            if (mmap.fileOffset() != 0 && !isPartOf(elf, mmap)) {
                return true;
            }
        }
        // What was mapped before the recording may since have been cut up, or moved to huge pages.
        if (code.isEmpty() || code.getFirst().time() == 0) {
            return false;
        }
        for (Segment segment : elf.codeSegments()) {
            if (!isMappedWhole(segment, code)) {
                return true;
            }
        }
        return false;
    }

    /** A debug file has lost its file offsets, but not the size of its one segment of code. */
    static boolean contradictsSize(Segment segment, MmapRecord mmap) {
        long page = pageOf(mmap);
        long size = segment.memorySize() + (segment.address() & (SMALLEST_PAGE - 1));
        return (mmap.time() != 0 && mmap.length() < size)
                || (mmap.fileOffset() != 0 && mmap.length() >= size + 2 * page);
    }

    private static boolean isPartOf(ElfFile elf, MmapRecord mmap) {
        long page = pageOf(mmap);
        for (Segment segment : elf.segments()) {
            long end = (segment.offset() + segment.memorySize() + page - 1) & -page;
            if (segment.type() == Segment.LOAD
                    && mmap.fileOffset() >= (segment.offset() & -page)
                    && mmap.fileOffset() + mmap.length() <= end
                    && (elf.type() != ElfFile.EXECUTABLE
                            || mmap.start() - mmap.fileOffset() == segment.address() - segment.offset())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isMappedWhole(Segment segment, List<MmapRecord> code) {
        for (MmapRecord mmap : code) {
            if (mmap.fileOffset() <= segment.offset()
                    && segment.offset() + segment.fileSize() <= mmap.fileOffset() + mmap.length()) {
                return true;
            }
        }
        return segment.fileSize() == 0;
    }

    /** A recording does not give the size of its pages. This is the largest that the mapping allows. */
    private static long pageOf(MmapRecord mmap) {
        return Math.clamp(
                Long.lowestOneBit(mmap.start() | mmap.length() | mmap.fileOffset()), SMALLEST_PAGE, LARGEST_PAGE);
    }
}
