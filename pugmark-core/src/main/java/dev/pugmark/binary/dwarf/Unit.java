package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.Lazy;
import org.jspecify.annotations.Nullable;

/** One unit of {@code .debug_info}: its header and root entry, which give meaning to the values of the others. */
final class Unit {
    private static final int TYPE = 2;
    private static final int PARTIAL = 3;
    private static final int SKELETON = 4;
    private static final int SPLIT_COMPILE = 5;
    private static final int SPLIT_TYPE = 6;

    final DebugFile file;
    final Encoding encoding;
    /** {@code .debug_info} up to the end of this unit. */
    final Bytes bytes;

    final int start;
    final int rootOffset;
    final Entry root = new Entry();
    /** What a skeleton and its split unit share. */
    final long splitId;

    private final Lazy<Abbreviations> abbreviations;
    private final Lazy<UnitFunctions> outerFunctions = Lazy.droppable(() -> new UnitFunctions(this, false));
    private final Lazy<UnitFunctions> allFunctions = Lazy.droppable(() -> new UnitFunctions(this, true));
    private final Lazy<EntryTree> tree = Lazy.droppable(() -> new EntryTree(this));
    private final Lazy<LineTable> lines = Lazy.droppable(() -> new LineTable(this));

    Unit(DebugFile file, long offset) {
        this.file = file;
        Cursor in = file.info.get().cursor(offset);
        start = in.position();
        Extent extent = Extent.read(in);
        in = extent.confine(in);
        bytes = in.bytes();
        int version = Encoding.readVersion(in);
        int offsetSize = extent.offsetSize();
        long abbreviationsAt;
        long idInHeader = 0;
        if (version >= 5) {
            int type = in.u8();
            encoding = new Encoding(version, offsetSize, Encoding.readAddressSize(in));
            abbreviationsAt = in.unsigned(offsetSize);
            idInHeader = type == SKELETON || type == SPLIT_COMPILE ? in.i64() : 0;
            in.skip(type == TYPE || type == SPLIT_TYPE ? 8 + offsetSize : 0);
        } else {
            abbreviationsAt = in.unsigned(offsetSize);
            encoding = new Encoding(version, offsetSize, Encoding.readAddressSize(in));
        }
        abbreviations = file.abbreviationsAt(abbreviationsAt, encoding);
        rootOffset = in.position();
        read(rootOffset, root);
        splitId = version >= 5 ? idInHeader : root.value(Attribute.DWO_ID);
        if (file.skeleton != null) {
            inheritBases(file.skeleton);
        }
    }

    /** A split unit states no bases: they are its skeleton's, or lie just after the headers of its own sections. */
    private void inheritBases(Unit skeleton) {
        root.set(Attribute.LOW_PC, Form.ADDR, skeleton.address(skeleton.root, Attribute.LOW_PC));
        root.set(Attribute.ADDR_BASE, Form.SEC_OFFSET, skeleton.root.value(Attribute.ADDR_BASE));
        root.set(Attribute.RANGES_BASE, Form.SEC_OFFSET, skeleton.root.value(Attribute.RANGES_BASE));
        if (encoding.version() >= 5) {
            int lengthSize = encoding.offsetSize() == 8 ? 12 : 4;
            root.set(Attribute.STR_OFFSETS_BASE, Form.SEC_OFFSET, lengthSize + 4);
            root.set(Attribute.RNGLISTS_BASE, Form.SEC_OFFSET, lengthSize + 8);
        }
    }

    /** Tells from the header alone that a unit has only types or shared declarations. */
    static boolean isWithoutCode(Bytes info, int offset) {
        Cursor in = info.cursor(offset);
        boolean isPadding = Extent.read(in).end() == in.position();
        int type = isPadding || in.u16() < 5 ? 0 : in.u8();
        return isPadding || type == TYPE || type == PARTIAL || type == SPLIT_TYPE;
    }

    Abbreviations abbreviations() {
        return abbreviations.get();
    }

    LineTable lines() {
        return lines.get();
    }

    /** The innermost function, real or inlined, at an address. */
    @Nullable
    Scope scopeAt(long address) {
        UnitFunctions outer = outerFunctions.get();
        Scope scope = outer.scopeAt(address);
        return scope != null || outer.isComplete() ? scope : allFunctions.get().scopeAt(address);
    }

    EntryTree tree() {
        return tree.get();
    }

    /** False if it was compiled for line tables only. */
    boolean describesTypes() {
        return abbreviations().hasTag(Tag.BASE_TYPE) || abbreviations().hasTag(Tag.PARAMETER);
    }

    /** Returns its tag, or 0 for the mark that ends a list. */
    int read(long offset, Entry entry) {
        Cursor in = bytes.cursor(offset);
        Abbreviation abbreviation = abbreviations().next(in);
        if (abbreviation == null) {
            entry.clear();
            return 0;
        }
        abbreviation.read(in, entry);
        return abbreviation.tag;
    }

    /** Moves to a sibling, given by its offset in the unit, unless there is none or the link leads backward. */
    boolean jump(Cursor in, long sibling) {
        boolean forward = start + sibling >= in.position();
        if (forward) {
            in.seek(start + sibling);
        }
        return forward;
    }

    long address(Entry entry, int attribute) {
        long value = entry.value(attribute);
        return Form.isAddressIndex(entry.form(attribute)) ? indexedAddress(value) : value;
    }

    long indexedAddress(long index) {
        return element(file.addr.get(), root.value(Attribute.ADDR_BASE), index, encoding.addressSize());
    }

    @Nullable
    String string(Entry entry, int attribute) {
        return string(entry.form(attribute), entry.value(attribute), bytes);
    }

    /** The text of a value that was read from {@code source}; null if it is no text or is in a missing supplement. */
    @Nullable
    String string(int form, long value, Bytes source) {
        return switch (form) {
            case Form.STRING -> source.string(value);
            case Form.STRP -> file.str.get().string(value);
            case Form.LINE_STRP -> file.lineStr.get().string(value);
            case Form.STRP_SUP, Form.GNU_STRP_ALT ->
                file.supplement == null ? null : file.supplement.str.get().string(value);
            case Form.STRX, Form.STRX1, Form.STRX2, Form.STRX3, Form.STRX4, Form.GNU_STR_INDEX -> {
                long base = root.value(Attribute.STR_OFFSETS_BASE);
                yield file.str.get().string(element(file.strOffsets.get(), base, value, encoding.offsetSize()));
            }
            default -> null;
        };
    }

    static long element(Bytes section, long base, long index, int size) {
        return section.cursor(base + index * size).unsigned(size);
    }
}
