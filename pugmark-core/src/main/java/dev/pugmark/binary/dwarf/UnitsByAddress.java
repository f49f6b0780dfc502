package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.Lazy;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import org.jspecify.annotations.Nullable;

/** Finds the unit that describes an address: through {@code .debug_aranges}, then among the units that it omits. */
final class UnitsByAddress {
    private final DebugFile file;
    private final Lazy<Listed> listed = Lazy.kept(this::readAranges);
    private final Lazy<Unlisted> unlisted = Lazy.kept(this::readOtherUnits);

    private record Listed(RangeIndex ranges, IntSet units) {}

    private record Unlisted(RangeIndex ranges, @Nullable DamagedInputException damage) {}

    UnitsByAddress(DebugFile file) {
        this.file = file;
    }

    @Nullable
    Unit at(long address) {
        if (!file.isCode(address)) {
            return null;
        }
        int offset = listed.get().ranges.find(address);
        if (offset == RangeIndex.NONE) {
            Unlisted others = unlisted.get();
            offset = others.ranges.find(address);
            if (offset == RangeIndex.NONE && others.damage != null) {
                throw others.damage;
            }
        }
        return offset == RangeIndex.NONE ? null : file.unitAt(offset);
    }

    private Listed readAranges() {
        Ranges ranges = new Ranges();
        IntSet units = new IntOpenHashSet();
        try {
            Cursor in = file.aranges.get().cursor(0);
            while (in.remaining() > 0) {
                int start = in.position();
                Extent extent = Extent.read(in);
                readSet(extent.confine(in), start, extent.offsetSize(), ranges, units);
                in.seek(extent.end());
            }
        } catch (DamagedInputException _) {
            // The section is only a short cut: the units say the same.
            return new Listed(new RangeIndex(new Ranges()), new IntOpenHashSet());
        }
        return new Listed(new RangeIndex(ranges), units);
    }

    private void readSet(Cursor in, int start, int offsetSize, Ranges ranges, IntSet units) {
        Encoding.readVersion(in);
        long unit = in.unsigned(offsetSize);
        int size = Encoding.readAddressSize(in);
        if (in.u8() != 0 || unit < 0 || unit > Integer.MAX_VALUE) {
            throw in.damaged("the address ranges have segments, or belong to no unit");
        }
        in.skip(Math.floorMod(start - in.position(), 2 * size));
        int before = ranges.size();
        // Discarded code can look like the closing pair of zeros, so the length decides where the set ends.
        while (in.remaining() >= 2 * size) {
            long low = in.unsigned(size);
            long length = in.unsigned(size);
            if (file.isCode(low)) {
                ranges.add(low, low + length, (int) unit);
            }
        }
        if (ranges.size() > before) {
            units.add((int) unit);
        }
    }

    private Unlisted readOtherUnits() {
        IntSet known = listed.get().units;
        Ranges ranges = new Ranges();
        DamagedInputException damage = null;
        for (int offset : file.unitOffsets()) {
            try {
                if (!known.contains(offset) && !Unit.isWithoutCode(file.info.get(), offset)) {
                    Unit unit = file.unitAt(offset);
                    new RangeReader(unit, ranges).read(unit.root, offset);
                }
            } catch (DamagedInputException e) {
                damage = damage == null ? e : damage;
            }
        }
        return new Unlisted(new RangeIndex(ranges), damage);
    }
}
