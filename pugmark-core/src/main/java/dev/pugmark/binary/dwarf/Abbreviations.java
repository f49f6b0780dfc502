package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import org.jspecify.annotations.Nullable;

/** One table of {@code .debug_abbrev}. An abbreviation is parsed when an entry first uses it. */
final class Abbreviations {
    private final Bytes section;
    private final Encoding encoding;
    private final int[] positions;
    /** Null if the codes are 1, 2, 3 and so on, as compilers write them. */
    private final @Nullable Long2IntOpenHashMap indexOfCode;
    /** Filled without a lock: an abbreviation is immutable, and to parse one twice does no harm. */
    private final @Nullable Abbreviation[] parsed;

    Abbreviations(Cursor in, Encoding encoding) {
        this.section = in.bytes();
        this.encoding = encoding;
        IntArrayList found = new IntArrayList();
        Long2IntOpenHashMap irregular = null;
        for (long code; in.remaining() > 0 && (code = in.uleb()) != 0; ) {
            if (code != found.size() + 1L) {
                irregular = irregular == null ? new Long2IntOpenHashMap() : irregular;
                irregular.put(code, found.size());
            }
            found.add(in.position());
            in.uleb(); // tag
            in.skip(1); // whether it has children
            Abbreviation.skipAttributeList(in);
        }
        positions = found.toIntArray();
        indexOfCode = irregular;
        parsed = new Abbreviation[positions.length];
    }

    /** Reads the code that starts an entry. Returns null for the mark that ends a list of children. */
    @Nullable
    Abbreviation next(Cursor in) {
        long code = in.uleb();
        if (code == 0) {
            return null;
        }
        long index = indexOfCode != null && indexOfCode.containsKey(code) ? indexOfCode.get(code) : code - 1;
        if (index < 0 || index >= parsed.length) {
            throw in.damaged("the abbreviation " + Long.toUnsignedString(code) + " is not defined");
        }
        Abbreviation known = parsed[(int) index];
        return known != null ? known : parse((int) index);
    }

    boolean hasTag(int tag) {
        for (int position : positions) {
            if (section.cursor(position).uleb() == tag) {
                return true;
            }
        }
        return false;
    }

    private Abbreviation parse(int index) {
        Abbreviation abbreviation = new Abbreviation(section.cursor(positions[index]), encoding);
        parsed[index] = abbreviation;
        return abbreviation;
    }
}
