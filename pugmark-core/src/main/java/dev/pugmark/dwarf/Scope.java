package dev.pugmark.dwarf;

import org.jspecify.annotations.Nullable;

/** A real function, or one inlined copy of a function. */
final class Scope {
    /** A copy leads to its abstract function, and that to a declaration; link-time optimization adds a step or two. */
    private static final int MAX_LINKS = 16;

    /** Null for a real function. */
    final @Nullable Scope caller;

    final int callFile;
    final int callLine;
    private final int entryOffset;
    /** Set without a lock: every thread finds the same. */
    private @Nullable String name;

    Scope(int entryOffset, @Nullable Scope caller, int callFile, int callLine) {
        this.entryOffset = entryOffset;
        this.caller = caller;
        this.callFile = callFile;
        this.callLine = callLine;
    }

    /** The linkage name if this entry or one that it refers to has any, else the first plain name. */
    @Nullable
    String name(Unit home) {
        String known = name;
        if (known == null) {
            known = findName(home);
            name = known;
        }
        return known;
    }

    private @Nullable String findName(Unit home) {
        Entry entry = new Entry();
        String plainName = null;
        Unit unit = home;
        long offset = entryOffset;
        for (int links = 0; links < MAX_LINKS; links++) {
            unit.read(offset, entry);
            String linkageName = unit.string(entry, Attribute.LINKAGE_NAME);
            if (linkageName != null) {
                return linkageName;
            }
            plainName = plainName != null ? plainName : unit.string(entry, Attribute.NAME);
            int link = entry.has(Attribute.ABSTRACT_ORIGIN) ? Attribute.ABSTRACT_ORIGIN : Attribute.SPECIFICATION;
            int form = entry.form(link);
            offset = entry.value(link);
            if (Form.isUnitReference(form)) {
                offset += unit.start;
                continue;
            }
            DebugFile target = switch (form) {
                case Form.REF_ADDR -> unit.file;
                case Form.GNU_REF_ALT, Form.REF_SUP4, Form.REF_SUP8 -> unit.file.supplement;
                default -> null;
            };
            if (target == null) {
                return plainName;
            }
            unit = target.unitContaining(offset);
        }
        throw home.bytes.damaged(entryOffset, "the references from this function go round in a circle");
    }
}
