package dev.pugmark.binary.dwarf;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One entry with its place, for walking from it to others. Code that passes over many entries uses {@link Entry}. */
final class Die {
    /** A copy leads to its abstract function, and that to a declaration; link-time optimization adds a step or two. */
    private static final int MAX_LINKS = 16;

    final Unit unit;
    final int offset;
    /** 0 for the mark that ends a list. */
    final int tag;

    final Entry values = new Entry();

    Die(Unit unit, long offset) {
        this.unit = unit;
        this.offset = (int) offset;
        tag = unit.read(offset, values);
    }

    @Nullable
    String string(int attribute) {
        return unit.string(values, attribute);
    }

    /** Null if it has no such reference, or that leads to a type unit or a missing supplement. */
    @Nullable
    Die follow(int attribute) {
        int form = values.form(attribute);
        long target = values.value(attribute);
        if (Form.isUnitReference(form)) {
            return new Die(unit, unit.start + target);
        }
        DebugFile file = switch (form) {
            case Form.REF_ADDR -> unit.file;
            case Form.GNU_REF_ALT, Form.REF_SUP4, Form.REF_SUP8 -> unit.file.supplement;
            default -> null;
        };
        return file == null ? null : new Die(file.unitContaining(target), target);
    }

    /** This entry, then each that it is a copy or the definition of. */
    List<Die> origins() {
        List<Die> chain = new ArrayList<>();
        for (Die die = this; die != null; ) {
            if (chain.size() == MAX_LINKS) {
                throw unit.bytes.damaged(offset, "the references from this function go round in a circle");
            }
            chain.add(die);
            die = die.follow(
                    die.values.has(Attribute.ABSTRACT_ORIGIN) ? Attribute.ABSTRACT_ORIGIN : Attribute.SPECIFICATION);
        }
        return chain;
    }

    /** The first value among its {@link #origins}. */
    @Nullable
    String inherited(int attribute) {
        for (Die origin : origins()) {
            String text = origin.string(attribute);
            if (text != null) {
                return text;
            }
        }
        return null;
    }

    /** The linkage name if it has any, else the plain name. */
    @Nullable
    String symbolName() {
        String linkageName = inherited(Attribute.LINKAGE_NAME);
        return linkageName != null ? linkageName : inherited(Attribute.NAME);
    }

    List<Die> children() {
        List<Die> children = new ArrayList<>();
        for (int child : unit.tree().childrenOf(offset)) {
            children.add(new Die(unit, child));
        }
        return children;
    }

    /** Null at the top of its unit. */
    @Nullable
    Die parent() {
        int parent = unit.tree().parentOf(offset);
        return parent == unit.rootOffset ? null : new Die(unit, parent);
    }
}
