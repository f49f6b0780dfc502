package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.X86Decoder;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads {@code .altinstructions}: sites whose text a CPU feature chooses. */
final class Alternatives {
    private static final int NOT = 1;
    private static final int DIRECT_CALL = 2;
    private static final int OLD_NOT = 1 << 15;

    /** With flags of their own (6.3 on), with neither (5.13 on), and with the length of the padding. */
    private static final int[] ENTRY_SIZES = {14, 12, 13};

    private record Entry(
            long site, long replacement, int feature, int flags, int length, int replacementLength, int padding) {}

    private final Tables tables;
    private final Paravirt paravirt;
    private final KernelFile.Table replacements;
    private final List<Entry> entries = new ArrayList<>();
    private final int entrySize;

    /** {@code replacements} are relocated already. */
    Alternatives(Tables tables, Paravirt paravirt, KernelFile.Table replacements) {
        this.tables = tables;
        this.paravirt = paravirt;
        this.replacements = replacements;
        entrySize = read(tables.file.table(".altinstructions"));
    }

    /** Nothing states the layout, but only one makes every entry point into the replacements. */
    private int read(KernelFile.Table table) {
        for (int size : ENTRY_SIZES) {
            entries.clear();
            for (int at = 0; at + size <= table.size() && entries.size() * size == at; at += size) {
                Entry entry = entryAt(table, at, size);
                if (entry.replacementLength == 0
                        ? entry.site < 0 && entry.replacement >= replacements.address()
                        : replacements
                                .bytes()
                                .contains(entry.replacement - replacements.address(), entry.replacementLength)) {
                    entries.add(entry);
                }
            }
            if (entries.size() * size == table.size()) {
                return size;
            }
        }
        throw table.bytes()
                .damaged(
                        0,
                        "the table of alternatives has none of the layouts of Linux 5.4 to 7.2; give the live text with --kcore FILE");
    }

    private static Entry entryAt(KernelFile.Table table, int at, int size) {
        Bytes bytes = table.bytes();
        int feature = bytes.u16(at + 8);
        int lengths = at + (size == 14 ? 12 : 10);
        return new Entry(
                table.relative(at),
                table.relative(at + 4),
                size == 14 ? feature : feature & ~OLD_NOT,
                size == 14 ? bytes.u16(at + 10) : feature / OLD_NOT,
                bytes.u8(lengths),
                bytes.u8(lengths + 1),
                size == 13 ? bytes.u8(at + 12) : 0);
    }

    /** The feature of the first replacement at a site that starts with some bytes, or -1. */
    int featureOf(long site, byte[] start) {
        for (Entry entry : entries) {
            if ((site == 0 || entry.site == site)
                    && Arrays.equals(
                            replacementOf(entry),
                            0,
                            Math.min(start.length, entry.replacementLength),
                            start,
                            0,
                            start.length)) {
                return entry.feature;
            }
        }
        return -1;
    }

    void addPatches() {
        for (int first = 0, end; first < entries.size(); first = end) {
            long site = entries.get(first).site;
            int length = 0;
            for (end = first; end < entries.size() && entries.get(end).site == site; end++) {
                length = Math.max(length, Math.max(entries.get(end).length, entries.get(end).replacementLength));
            }
            if (tables.isKept(site, length)) {
                addSite(entries.subList(first, end), length);
            }
        }
    }

    private void addSite(List<Entry> versions, int length) {
        long site = versions.getFirst().site;
        List<Decision> features = new ArrayList<>();
        boolean isCall = false;
        for (Entry version : versions) {
            features.add(tables.decisions.feature(version.feature));
            isCall |= (version.flags & DIRECT_CALL) != 0;
        }
        Patch.Rule call = isCall && length >= Paravirt.CALL_LENGTH ? paravirt.directCall(site, length) : null;
        tables.add(site, length, call != null ? Mechanism.PARAVIRT : Mechanism.ALTERNATIVE, (_, text, choices) -> {
            // Each that applies overwrites those before it.
            int chosen = versions.size() - 1;
            while (chosen >= 0
                    && (choices.of(features.get(chosen)) == Decision.ON) == ((versions.get(chosen).flags & NOT) != 0)) {
                chosen--;
            }
            if (chosen >= 0 && call != null && (versions.get(chosen).flags & DIRECT_CALL) != 0) {
                call.apply(site, text, choices);
            } else if (chosen >= 0) {
                replace(versions.get(chosen), length, text, choices);
            }
            if (entrySize != 13) {
                tables.nops.merge(text, site, length);
            } else if (chosen < 0) {
                mergePadding(versions.getLast(), text);
            }
        });
    }

    /** Up to Linux 5.12 only a site that starts with as many NOPs as it has padding is tidied. */
    private void mergePadding(Entry entry, SiteText text) {
        boolean isBare = entry.padding > 1 && entry.padding <= entry.length;
        for (int i = 0; isBare && i < entry.padding; i++) {
            isBare = text.get(entry.site + i) == SiteText.NOP;
        }
        if (isBare) {
            tables.nops.fill(text, entry.site + entry.length - entry.padding, entry.site + entry.length);
        }
    }

    private byte[] replacementOf(Entry entry) {
        return entry.replacementLength == 0
                ? new byte[0]
                : replacements.bytes().toArray(entry.replacement - replacements.address(), entry.replacementLength);
    }

    private void replace(Entry entry, int length, SiteText text, Choices choices) {
        SiteText replacement = new SiteText(entry.replacement, replacementOf(entry));
        for (Patch inner : tables.inReplacements
                .subMap(entry.replacement, entry.replacement + entry.replacementLength)
                .values()) {
            if (inner.mechanism() == Mechanism.RETURN_THUNK
                    && inner.address() + inner.length() <= entry.replacement + entry.replacementLength) {
                inner.rule().apply(inner.address(), replacement, choices);
            }
        }
        long end = text.put(entry.site, replacement.bytes());
        if (entrySize == 13) {
            tables.nops.fill(text, end, entry.site + length);
        } else {
            text.fill(end, entry.site + length, SiteText.NOP);
        }
        Bytes code = Bytes.copyOf(replacement.bytes(), ByteOrder.LITTLE_ENDIAN, "a replacement");
        X86Decoder decoder = new X86Decoder(64);
        for (int at = 0, size; at < code.length() && (size = decoder.decode(code, at)) > 0; at += size) {
            if (tables.relocatesReplacements) {
                relocate(entry, decoder, at, size, text);
            } else if (size == 5 && code.length() == 5 && decoder.branchKind().isDirect()) {
                moveLoneBranch(entry.site, decoder.opcode(), decoder.branchTarget(entry.replacement), text);
            }
        }
    }

    /** Older kernels make a jump short only if it leads forward. */
    private void moveLoneBranch(long site, int opcode, long target, SiteText text) {
        long distance = target - site - 2;
        if (opcode == SiteText.JUMP && target >= site && distance <= Byte.MAX_VALUE) {
            text.put(text.put(text.put(site, SiteText.SHORT_JUMP), (int) distance), Nops.of(3));
        } else {
            text.branch(site, opcode, target);
        }
    }

    /** What points out of the replacement must point to the same place from the site. */
    private static void relocate(Entry entry, X86Decoder decoder, int at, int size, SiteText text) {
        boolean isBranch = decoder.branchKind().isDirect();
        int field = isBranch ? (size >= 5 ? size - 4 : -1) : decoder.ripRelativeAt();
        long target = isBranch
                ? decoder.branchTarget(entry.replacement + at)
                : entry.replacement + at + size + decoder.displacement();
        if (field < 0 || (target >= entry.replacement && target <= entry.replacement + entry.replacementLength)) {
            return;
        }
        long site = entry.site + at;
        long distance = target - site - 2;
        if (decoder.branchKind() == BranchKind.JUMP && distance == (byte) distance) {
            text.fill(text.put(text.put(site, SiteText.SHORT_JUMP), (int) distance), site + size, SiteText.TRAP);
        } else {
            text.branch(site + field - 1, text.get(site + field - 1), target - (size - field - 4));
        }
    }
}
