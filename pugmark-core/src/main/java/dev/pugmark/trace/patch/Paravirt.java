package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Calls through {@code pv_ops}. They have a table of their own until Linux 6.7, and are alternatives since. */
final class Paravirt {
    static final int CALL_LENGTH = 6;
    private static final int ENTRY_SIZE = 16;
    private static final int INDIRECT = 0xff;
    private static final int JUMP_EXTENSION = 4;

    /** Until Linux 5.12 these functions are not called, but replaced by their instructions. */
    private static final Map<String, String> INLINED = Map.ofEntries(
            Map.entry("native_irq_disable", "fa"),
            Map.entry("native_irq_enable", "fb"),
            Map.entry("native_save_fl", "9c58"),
            Map.entry("native_restore_fl", "579d"),
            Map.entry("native_read_cr2", "0f20d0"),
            Map.entry("__native_read_cr3", "0f20d8"),
            Map.entry("native_write_cr3", "0f22df"),
            Map.entry("native_wbinvd", "0f09"),
            Map.entry("native_swapgs", "0f01f8"),
            Map.entry("native_usergs_sysret64", "0f01f8480f07"),
            Map.entry("_paravirt_ident_64", "4889f8"),
            Map.entry("__raw_callee_save___native_queued_spin_unlock", "c60700"),
            Map.entry("__raw_callee_save___native_vcpu_is_preempted", "31c0"));

    private final Tables tables;
    private final long nop;

    Paravirt(Tables tables) {
        this.tables = tables;
        nop = tables.file.addressOf(tables.file.has("nop_func") ? "nop_func" : "_paravirt_nop");
    }

    private boolean inlines() {
        return tables.file.has("native_patch");
    }

    /** Must come after the alternatives, which may have put a native instruction in the place of a call. */
    void addPatches(Bytes disk) {
        addTable();
        Decision mode = tables.decisions.mode("paravirt", "unpatched", "patched");
        for (Patch patch : List.copyOf(tables.patches)) {
            if (patch.mechanism() == Mechanism.PARAVIRT) {
                tables.add(patch.address(), patch.length(), Mechanism.PARAVIRT, (site, text, choices) -> {
                    if (choices.of(mode) == Decision.OFF) {
                        text.put(site, disk.toArray(site - tables.file.textStart, patch.length()));
                    }
                });
            }
        }
    }

    private void addTable() {
        KernelFile.Table table = tables.file.table(".parainstructions");
        long ops = tables.file.addressOf("pv_ops");
        if (table.size() == 0 || ops == 0) {
            return;
        }
        // The entries are packed since Linux 6.2.
        int step = table.size() > ENTRY_SIZE + 8 && table.bytes().i32(ENTRY_SIZE + 4) == -1 ? ENTRY_SIZE : 10;
        for (int at = 0; at + 10 <= table.size(); at += step) {
            long site = table.bytes().i64(at);
            int length = table.bytes().u8(at + 9);
            if (length >= CALL_LENGTH && tables.isKept(site, length)) {
                Decision op =
                        tables.decisions.paravirtOp(ops + 8L * table.bytes().u8(at + 8));
                tables.add(site, length, Mechanism.PARAVIRT, (_, text, choices) -> {
                    if (text.get(site) == INDIRECT
                            || (inlines() && text.get(site) == (int) tables.file.word(site, 1))) {
                        tables.nops.fill(text, call(site, op, text, choices), site + length);
                    }
                });
            }
        }
    }

    /** For an alternative that makes {@code call *slot(%rip)} direct. */
    Patch.Rule directCall(long site, int length) {
        Decision op = tables.decisions.paravirtOp(site + CALL_LENGTH + (int) tables.file.word(site + 2, 4));
        return (_, text, choices) -> text.fill(call(site, op, text, choices), site + length, SiteText.NOP);
    }

    private long call(long site, Decision op, SiteText text, Choices choices) {
        int value = choices.of(op);
        long target = op.target(value);
        if (target == nop) {
            return site;
        } else if (target == 0) {
            return inlines()
                    ? text.put(text.put(site, 0x0f), 0x0b)
                    : text.branch(
                            site,
                            SiteText.CALL,
                            tables.file.addressOf(tables.file.has("BUG_func") ? "BUG_func" : "paravirt_BUG"));
        } else if (inlines() && INLINED.containsKey(op.value(value))) {
            return text.put(site, HexFormat.of().parseHex(INLINED.get(op.value(value))));
        }
        return text.branch(
                site, (tables.file.word(site + 1, 1) >> 3) == JUMP_EXTENSION ? SiteText.JUMP : SiteText.CALL, target);
    }
}
