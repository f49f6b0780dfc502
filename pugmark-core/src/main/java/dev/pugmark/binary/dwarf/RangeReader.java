package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;

/** Collects the addresses of a unit's entries: a low and a high one, or a list in either format. */
final class RangeReader {
    private static final int END_OF_LIST = 0;
    private static final int BASE_ADDRESSX = 1;
    private static final int STARTX_ENDX = 2;
    private static final int STARTX_LENGTH = 3;
    private static final int OFFSET_PAIR = 4;
    private static final int BASE_ADDRESS = 5;
    private static final int START_END = 6;
    private static final int START_LENGTH = 7;
    /** Entries may share a list, so the size of the input does not bound what they add up to. */
    private static final int MAX_ITEMS = 1 << 21;

    private final Unit unit;
    private final Ranges ranges;
    private final int addressSize;
    private int items;

    RangeReader(Unit unit, Ranges ranges) {
        this.unit = unit;
        this.ranges = ranges;
        this.addressSize = unit.encoding.addressSize();
    }

    void read(Entry entry, int owner) {
        if (entry.has(Attribute.RANGES)) {
            long base = unit.address(unit.root, Attribute.LOW_PC);
            if (unit.encoding.version() >= 5) {
                readTagged(taggedList(entry), base, owner);
            } else {
                long start = unit.file.skeleton == null ? 0 : unit.root.value(Attribute.RANGES_BASE);
                readPairs(unit.file.ranges.get().cursor(start + entry.value(Attribute.RANGES)), base, owner);
            }
        } else if (entry.has(Attribute.LOW_PC) && entry.has(Attribute.HIGH_PC)) {
            long low = unit.address(entry, Attribute.LOW_PC);
            int form = entry.form(Attribute.HIGH_PC);
            boolean isLength = form != Form.ADDR && !Form.isAddressIndex(form);
            add(low, unit.address(entry, Attribute.HIGH_PC) + (isLength ? low : 0), owner);
        }
    }

    private Cursor taggedList(Entry entry) {
        Bytes section = unit.file.rnglists.get();
        long value = entry.value(Attribute.RANGES);
        if (entry.form(Attribute.RANGES) != Form.RNGLISTX) {
            return section.cursor(value);
        }
        long table = unit.root.value(Attribute.RNGLISTS_BASE);
        return section.cursor(table + Unit.element(section, table, value, unit.encoding.offsetSize()));
    }

    private void readPairs(Cursor in, long unitBase, int owner) {
        long selectsBase = -1L >>> (64 - 8 * addressSize);
        long base = unitBase;
        boolean discarded = false;
        while (true) {
            count(in);
            long low = in.unsigned(addressSize);
            long high = in.unsigned(addressSize);
            if (low == 0 && high == 0) {
                return;
            } else if (low == selectsBase) {
                base = high;
                discarded = isDiscardedBase(base);
            } else if (!discarded) {
                add(base + low, base + high, owner);
            }
        }
    }

    private void readTagged(Cursor in, long unitBase, int owner) {
        long base = unitBase;
        boolean discarded = false;
        for (int kind; (kind = in.u8()) != END_OF_LIST; ) {
            count(in);
            switch (kind) {
                case BASE_ADDRESSX, BASE_ADDRESS -> {
                    base = address(in, kind == BASE_ADDRESSX);
                    discarded = isDiscardedBase(base);
                }
                case STARTX_ENDX, START_END ->
                    add(address(in, kind == STARTX_ENDX), address(in, kind == STARTX_ENDX), owner);
                case STARTX_LENGTH, START_LENGTH -> {
                    long low = address(in, kind == STARTX_LENGTH);
                    add(low, low + in.uleb(), owner);
                }
                case OFFSET_PAIR -> {
                    long low = base + in.uleb();
                    long high = base + in.uleb();
                    if (!discarded) {
                        add(low, high, owner);
                    }
                }
                default -> throw in.damaged("the kind of range " + kind + " is unknown");
            }
        }
    }

    /** A base of 0 is how a list goes back to absolute addresses. */
    private boolean isDiscardedBase(long base) {
        return base != 0 && !unit.file.isCode(base) && !unit.file.isCode(base - 1);
    }

    private long address(Cursor in, boolean indexed) {
        return indexed ? unit.indexedAddress(in.uleb()) : in.unsigned(addressSize);
    }

    private void add(long low, long high, int owner) {
        if (unit.file.isCode(low)) {
            ranges.add(low, high, owner);
        }
    }

    private void count(Cursor in) {
        if (++items > MAX_ITEMS || ranges.size() > MAX_ITEMS) {
            throw in.damaged("there are more than " + MAX_ITEMS + " address ranges");
        }
    }
}
