package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.Lazy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The real functions of a unit by address.
 *
 * <p>Most of a C++ unit is types, and nearly all code is described outside them. So the first pass jumps over every
 * entry that links to its sibling, namespaces apart. Lambdas and nested functions need a thorough pass.
 */
final class UnitFunctions {
    private final Unit unit;
    private final RangeIndex entryOffsets;
    private final Map<Integer, Lazy<InlineTree>> trees = new ConcurrentHashMap<>();
    private boolean complete = true;

    UnitFunctions(Unit unit, boolean thorough) {
        this.unit = unit;
        Ranges ranges = new Ranges();
        RangeReader reader = new RangeReader(unit, ranges);
        Abbreviations abbreviations = unit.abbreviations();
        Entry entry = new Entry();
        Cursor in = unit.bytes.cursor(unit.rootOffset);
        while (in.remaining() > 0) {
            visit(in, abbreviations, entry, reader, thorough);
        }
        // An assembler describes each alias of a function. Taking the last is what llvm-symbolizer does.
        entryOffsets = new RangeIndex(ranges, true);
    }

    private void visit(Cursor in, Abbreviations abbreviations, Entry entry, RangeReader reader, boolean thorough) {
        int offset = in.position();
        Abbreviation kind = abbreviations.next(in);
        if (kind == null) {
            return;
        }
        long sibling;
        if (kind.isFunction && kind.hasCode) {
            sibling = kind.read(in, entry);
            reader.read(entry, offset);
        } else {
            sibling = kind.skip(in);
        }
        if (sibling != 0 && !thorough && !kind.isNamespace && offset != unit.rootOffset && unit.jump(in, sibling)) {
            complete = false;
        }
    }

    boolean isComplete() {
        return complete;
    }

    @Nullable
    Scope scopeAt(long address) {
        int offset = entryOffsets.find(address);
        if (offset == RangeIndex.NONE) {
            return null;
        }
        return trees.computeIfAbsent(offset, at -> Lazy.kept(() -> new InlineTree(unit, at)))
                .get()
                .scopeAt(address);
    }
}
