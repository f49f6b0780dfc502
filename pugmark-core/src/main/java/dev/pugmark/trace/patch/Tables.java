package dev.pugmark.trace.patch;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/** What the readers of the tables share, and the patches that they have found, in the order in which the kernel applies them. */
final class Tables {
    final KernelFile file;
    final Decisions decisions;
    final Nops nops;
    final List<Patch> patches = new ArrayList<>();

    /** Those that change the replacement of an alternative before it is copied. */
    final TreeMap<Long, Patch> inReplacements = new TreeMap<>();

    private final KernelFile.Table replacements;

    /** Whether replacements are relocated in full, which came with the newer NOPs. */
    final boolean relocatesReplacements;

    Tables(KernelFile file) {
        this.file = file;
        decisions = new Decisions(file);
        replacements = file.table(".altinstr_replacement");
        relocatesReplacements =
                file.isAtLeast(6, 5) || file.has("apply_relocation") || file.has("text_poke_apply_relocation");
        nops = new Nops(relocatesReplacements);
    }

    /** Sites in code that is freed after boot are left out. */
    boolean isKept(long address, int length) {
        return length > 0 && file.isText(address) && file.isText(address + length - 1);
    }

    void add(long address, int length, Mechanism mechanism, Patch.Rule rule) {
        if (isKept(address, length)) {
            patches.add(new Patch(address, length, mechanism, rule));
        } else if (replacements.bytes().contains(address - replacements.address(), length)) {
            inReplacements.put(address, new Patch(address, length, mechanism, rule));
        }
    }

    /** For a table of 32-bit offsets whose sites are all alike. */
    void addAll(KernelFile.Table table, int length, Mechanism mechanism, Patch.Rule rule) {
        for (int at = 0; at + 4 <= table.size(); at += 4) {
            add(table.relative(at), length, mechanism, rule);
        }
    }
}
