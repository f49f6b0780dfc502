package dev.pugmark.binary.cfi;

import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.bytes.Bytes;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongArrays;

/** Finds the entry that may hold an address. */
sealed interface FdeIndex {
    int size();

    long start(int index);

    /** The offset of the entry in its section. */
    long offset(int index);

    /** The last entry that starts at or before the address, or -1. */
    default int floor(long address) {
        return Bisection.last(size(), i -> start(i) <= address);
    }

    /** The linker's sorted table in {@code .eh_frame_hdr}, read in place. */
    record Linked(Bytes table, long headerAddress, long sectionAddress) implements FdeIndex {
        @Override
        public int size() {
            return table.length() / 8;
        }

        @Override
        public long start(int index) {
            return headerAddress + table.i32(index * 8);
        }

        @Override
        public long offset(int index) {
            return headerAddress + table.i32(index * 8 + 4) - sectionAddress;
        }
    }

    /** Made by reading the head of every entry. */
    final class Scanned implements FdeIndex {
        private final long[] starts;
        private final long[] offsets;

        Scanned(FrameSection section) {
            LongArrayList foundStarts = new LongArrayList();
            LongArrayList foundOffsets = new LongArrayList();
            for (int at = 0; section.bytes().contains(at, 4); at = section.next(at)) {
                FrameSection.Fde fde = section.fdeAt(at);
                // Entries of functions that the linker dropped stay in .debug_frame, at address 0 or -1.
                if (fde != null && fde.start() != 0 && fde.start() != -1 && fde.end() > fde.start()) {
                    foundStarts.add(fde.start());
                    foundOffsets.add(at);
                }
            }
            starts = foundStarts.toLongArray();
            offsets = foundOffsets.toLongArray();
            LongArrays.quickSort(starts, offsets);
        }

        @Override
        public int size() {
            return starts.length;
        }

        @Override
        public long start(int index) {
            return starts[index];
        }

        @Override
        public long offset(int index) {
            return offsets[index];
        }
    }
}
