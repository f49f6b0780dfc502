package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.Section;
import java.util.Arrays;
import java.util.HexFormat;

/** The patches that never change the flow: lock prefixes, ENDBR and operands that are known only at boot. */
final class SmallChanges {
    private static final int LOCK = 0xf0;
    private static final int DS = 0x3e;
    private static final byte[] ENDBR = HexFormat.of().parseHex("f30f1efa");
    private static final byte[] SEAL = HexFormat.of().parseHex("660f1f00");
    private static final byte[] NEWER_SEAL = HexFormat.of().parseHex("0f1f40d6");

    private SmallChanges() {}

    static void addPatches(Tables tables, Bytes disk) {
        KernelFile file = tables.file;
        KernelFile.Table seals = file.table(".ibt_endbr_seal");
        // A kernel holds its seal as a constant, to recognise it by.
        byte[] seal = seals.size() > 0 && file.isAtLeast(6, 15) && disk.find(NEWER_SEAL, 0) >= 0 ? NEWER_SEAL : SEAL;
        tables.addAll(seals, ENDBR.length, Mechanism.ENDBR, (site, text, _) -> {
            if (Arrays.equals(text.get(site, ENDBR.length), ENDBR)) {
                text.put(site, seal);
            }
        });
        Decision cpus = tables.decisions.mode("smp-locks", "kept", "removed");
        tables.addAll(file.table(".smp_locks"), 1, Mechanism.SMP_LOCK, (site, text, choices) -> {
            if (text.get(site) == LOCK && choices.of(cpus) == Decision.ON) {
                text.put(site, DS);
            }
        });
        for (Section section : file.elf.sections()) {
            int length = section.name().startsWith("runtime_ptr_")
                    ? 8
                    : section.name().startsWith("runtime_shift_") ? 1 : 0;
            if (length > 0) {
                tables.addAll(
                        file.table(section.name()),
                        length,
                        Mechanism.CONSTANT,
                        (site, text, _) -> text.markUnknown(site, length));
            }
        }
    }
}
