package dev.pugmark.binary.dwarf;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Cursor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One real function and all that was inlined into it. */
final class InlineTree {
    private static final int MAX_DEPTH = 4096;

    private final List<Scope> scopes = new ArrayList<>();
    /** Callers come before what they call, so the last range that holds an address is the innermost. */
    private final Ranges ranges = new Ranges();

    InlineTree(Unit unit, int functionOffset) {
        Abbreviations abbreviations = unit.abbreviations();
        RangeReader reader = new RangeReader(unit, ranges);
        Entry entry = new Entry();
        Cursor in = unit.bytes.cursor(functionOffset);
        scopes.add(new Scope(functionOffset, null, -1, 0));
        // For each open list of children, the scope that it is in; null inside a nested function.
        List<@Nullable Scope> open = new ArrayList<>();
        Abbreviation function = requireNonNull(abbreviations.next(in));
        function.skip(in);
        if (function.hasChildren) {
            open.add(scopes.getFirst());
        }
        while (!open.isEmpty() && in.remaining() > 0) {
            int offset = in.position();
            Abbreviation kind = abbreviations.next(in);
            if (kind == null) {
                open.removeLast();
                continue;
            }
            Scope scope = kind.isFunction ? null : open.getLast();
            if (kind.isInlinedCall && scope != null) {
                kind.read(in, entry);
                reader.read(entry, scopes.size());
                long file = entry.has(Attribute.CALL_FILE) ? entry.value(Attribute.CALL_FILE) : -1;
                scope = new Scope(offset, scope, (int) file, (int) entry.value(Attribute.CALL_LINE));
                scopes.add(scope);
            } else {
                kind.skip(in);
            }
            if (kind.hasChildren) {
                open.add(scope);
            }
            if (open.size() > MAX_DEPTH) {
                throw in.damaged("entries are nested more than " + MAX_DEPTH + " deep");
            }
        }
    }

    /** The innermost scope at an address of the function. */
    Scope scopeAt(long address) {
        int found = ranges.findLast(address);
        return scopes.get(found == RangeIndex.NONE ? 0 : found);
    }

    List<Scope> scopes() {
        return scopes;
    }

    /** Gives each address at which the code of an inlined function begins or goes on. */
    void forEachStart(LongConsumer action) {
        for (int i = 0; i < ranges.size(); i++) {
            action.accept(ranges.low(i));
        }
    }
}
