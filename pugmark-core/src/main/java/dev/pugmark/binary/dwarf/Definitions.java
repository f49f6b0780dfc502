package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;
import java.util.Set;

/** Lists the functions that the source of a unit defines, with or without code of their own. An alias is none of them. */
final class Definitions {
    private static final long ASSEMBLER = 0x8001;

    private Definitions() {}

    /** Adds their symbols' names. */
    static void addTo(Set<String> names, Unit unit) {
        if (isAssembler(unit)) {
            return;
        }
        Abbreviations abbreviations = unit.abbreviations();
        Cursor in = unit.bytes.cursor(unit.rootOffset);
        while (in.remaining() > 0) {
            int offset = in.position();
            Abbreviation kind = abbreviations.next(in);
            if (kind != null) {
                kind.skip(in);
                String name = kind.isFunction && !kind.isDeclaration ? new Die(unit, offset).symbolName() : null;
                if (name != null) {
                    names.add(name);
                }
            }
        }
    }

    /** An assembler describes each alias as a function. */
    static boolean isAssembler(Unit unit) {
        return unit.root.value(Attribute.LANGUAGE) == ASSEMBLER;
    }
}
