package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import java.util.HexFormat;

/** The sites that a running kernel goes on changing: jump labels, static calls and ftrace's. */
final class Switches {
    private static final int JUMP_ENTRY_SIZE = 16;
    private static final int KEY_FLAGS = 3;
    private static final byte[] RETURN_ZERO = HexFormat.of().parseHex("2e2e2e31c0");
    private static final byte[] WARN = HexFormat.of().parseHex("67480fb93a");

    private final Tables tables;
    private final KernelFile file;
    private final Thunks thunks;
    private final Bytes disk;
    private final long returnZero;
    private final long warn;

    Switches(Tables tables, Thunks thunks, Bytes disk) {
        this.tables = tables;
        this.thunks = thunks;
        this.disk = disk;
        file = tables.file;
        returnZero = file.addressOf("__static_call_return0");
        warn = file.addressOf("__WARN_trap");
    }

    void addPatches() {
        addJumpLabels();
        addStaticCalls();
        addFtraceSites();
    }

    private int firstByte(long site) {
        return disk.u8((int) (site - file.textStart));
    }

    private void addJumpLabels() {
        KernelFile.Table table = file.table("__start___jump_table", "__stop___jump_table");
        for (int at = 0; at + JUMP_ENTRY_SIZE <= table.size(); at += JUMP_ENTRY_SIZE) {
            long site = table.relative(at);
            if (!file.isText(site)) {
                continue;
            }
            long target = table.relative(at + 4);
            long keyAndFlags = table.address() + at + 8 + table.bytes().i64(at + 8);
            Decision key = tables.decisions.key(keyAndFlags & ~KEY_FLAGS);
            int jumpingValue = key.numberOf((keyAndFlags & 1) == 0 ? "on" : "off");
            int length = firstByte(site) == SiteText.SHORT_JUMP || firstByte(site) == 0x66 ? 2 : 5;
            tables.add(site, length, Mechanism.JUMP_LABEL, (_, text, choices) -> {
                if (choices.of(key) != jumpingValue) {
                    text.put(site, Nops.of(length));
                } else if (length == 2) {
                    text.put(text.put(site, SiteText.SHORT_JUMP), (int) (target - site - 2));
                } else {
                    text.branch(site, SiteText.JUMP, target);
                }
            });
        }
    }

    private void addStaticCalls() {
        KernelFile.Table table = file.table("__start_static_call_sites", "__stop_static_call_sites");
        for (int at = 0; at + 8 <= table.size(); at += 8) {
            long site = table.relative(at);
            if (file.isText(site)) {
                addStaticCall(
                        site,
                        tables.decisions.staticCall(table.relative(at + 4) & ~KEY_FLAGS),
                        file.has("static_call_force_reinit"));
            }
        }
        long end = file.addressOf("__static_call_text_end");
        for (long at = file.addressOf("__static_call_text_start"); file.isText(at) && at < end; at += 4) {
            String name = file.symbols().get(at);
            long key = name == null || !name.startsWith("__SCT__")
                    ? 0
                    : file.addressOf(name.replace("__SCT__", "__SCK__"));
            if (key != 0) {
                // Even a kernel that writes its sites again leaves the trampolines, but for those that are empty on
                // disk.
                addStaticCall(at, tables.decisions.staticCall(key), file.word(key, 8) == 0);
            }
        }
    }

    /** Older kernels write a tail call of nothing before they have chosen their return thunk, and leave it so. */
    private void addStaticCall(long site, Decision call, boolean knowsThunk) {
        int opcode = firstByte(site);
        tables.add(site, opcode == 0x0f ? 6 : 5, Mechanism.STATIC_CALL, (_, text, choices) -> {
            long target = call.target(choices.of(call));
            if (opcode == 0x0f) {
                text.branch(site + 1, text.get(site + 1), target == 0 ? thunks.conditionalReturn(choices) : target);
            } else if (opcode != SiteText.CALL && target == 0 && !knowsThunk) {
                text.fill(text.put(site, SiteText.RETURN), site + 5, SiteText.TRAP);
            } else if (opcode != SiteText.CALL && target == 0) {
                thunks.putReturn(site, text, choices);
            } else if (opcode != SiteText.CALL) {
                text.branch(site, SiteText.JUMP, target);
            } else if (target == 0
                    || ((target == returnZero || target == warn) && thunks.entryOf(target, choices) == target)) {
                text.put(site, target == 0 ? Nops.of(5) : target == warn ? WARN : RETURN_ZERO);
            } else {
                text.branch(site, SiteText.CALL, thunks.entryOf(target, choices));
            }
        });
    }

    private void addFtraceSites() {
        KernelFile.Table table = file.table("__start_mcount_loc", "__stop_mcount_loc");
        if (table.size() == 0) {
            return;
        }
        Decision mode = tables.decisions.mode("ftrace", "unpatched", "patched");
        Patch.Rule rule = (site, text, choices) -> {
            if (text.get(site) == SiteText.CALL && choices.of(mode) == Decision.ON) {
                text.put(site, Nops.of(5));
            }
        };
        for (int at = 0; at + 8 <= table.size(); at += 8) {
            tables.add(table.bytes().i64(at), 5, Mechanism.FTRACE, rule);
        }
    }
}
