package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** How a unit's entries nest, by their offsets. Only the lists of children that are asked for are read. */
final class EntryTree {
    private static final int MAX_DEPTH = 256;

    private final Unit unit;
    private final Map<Integer, int[]> children = new ConcurrentHashMap<>();

    EntryTree(Unit unit) {
        this.unit = unit;
    }

    int[] childrenOf(int parent) {
        int[] known = children.get(parent);
        if (known == null) {
            known = readChildren(parent);
            children.put(parent, known);
        }
        return known;
    }

    /** Entries have no link to their parents, so the way is found from the root. */
    int parentOf(int offset) {
        int parent = unit.rootOffset;
        for (int depth = 0; depth < MAX_DEPTH; depth++) {
            int[] list = childrenOf(parent);
            int place = Arrays.binarySearch(list, offset);
            if (place >= 0) {
                return parent;
            } else if (place == -1) {
                break;
            }
            parent = list[-place - 2];
        }
        throw unit.bytes.damaged(offset, "a reference leads to no entry, or to one nested over " + MAX_DEPTH + " deep");
    }

    private int[] readChildren(int parent) {
        Abbreviations abbreviations = unit.abbreviations();
        IntArrayList found = new IntArrayList();
        Cursor in = unit.bytes.cursor(parent);
        int depth = 0;
        do {
            int offset = in.position();
            Abbreviation kind = abbreviations.next(in);
            if (kind == null) {
                depth--;
                continue;
            }
            if (depth == 1) {
                found.add(offset);
            }
            long sibling = kind.skip(in);
            if (kind.hasChildren && !(depth > 0 && sibling != 0 && unit.jump(in, sibling))) {
                depth++;
            }
        } while (depth > 0 && in.remaining() > 0);
        return found.toIntArray();
    }
}
