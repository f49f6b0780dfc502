package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.X86Decoder;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The sites that go through a thunk against speculation, or not: indirect branches, returns, and calls whose depth is tracked. */
final class Thunks {
    private static final byte[] LFENCE = {0x0f, (byte) 0xae, (byte) 0xe8};
    private static final int CS_PREFIX = 0x2e;
    private static final int CALL_DEPTH = 11 * 32 + 19;
    /** Indirect target selection affects branches in the lower half of a cache line. */
    private static final int UPPER_HALF = 0x20;

    private static final List<String> RETURN_THUNKS = List.of(
            "__x86_return_thunk",
            "its_return_thunk",
            "retbleed_return_thunk",
            "zen_return_thunk",
            "srso_return_thunk",
            "srso_alias_return_thunk",
            "call_depth_return_thunk",
            "__x86_return_skl");
    /** Functions that keep no count of the depth. */
    private static final List<String> UNTRACKED = List.of(
            "error_entry",
            "paranoid_entry",
            "xen_error_entry",
            "__switch_to_asm",
            "ret_from_fork",
            "soft_restart_cpu",
            "start_cpu0",
            "__fentry__");

    /** The number of the feature that keeps retpolines on, and of the one that makes them a fence; -1 if there is none. */
    final int retpolineFeature;

    final int fenceFeature;

    private final Tables tables;
    private final KernelFile file;
    private final Decision returnThunk;
    private final long itsReturn;
    private final @Nullable Decision itsThunks;
    private final @Nullable Decision callDepth;
    private final KernelFile.Table counter;
    private final LongOpenHashSet untracked = new LongOpenHashSet();

    Thunks(Tables tables, Alternatives alternatives, KernelFile.Table counter) {
        this.tables = tables;
        this.counter = counter;
        file = tables.file;
        // The features have had several numbers, so they are read off the first thunk.
        long thunk = file.addressOf("__x86_indirect_thunk_rax");
        fenceFeature = thunk == 0 ? -1 : alternatives.featureOf(thunk, LFENCE);
        retpolineFeature = thunk == 0
                ? -1
                : Math.max(
                        alternatives.featureOf(thunk, new byte[] {(byte) 0xff, (byte) 0xe0}),
                        alternatives.featureOf(thunk, new byte[] {(byte) SiteText.CALL}));
        returnThunk = tables.decisions.mode("return-thunk");
        RETURN_THUNKS.stream().filter(file::has).forEach(name -> returnThunk.add(name, file.addressOf(name)));
        returnThunk.add(Decisions.NONE, 0);
        itsReturn = file.addressOf("its_return_thunk");
        itsThunks =
                file.has("__x86_indirect_its_thunk_array") ? tables.decisions.mode("its-thunks", "off", "on") : null;
        callDepth = counter.size() > 0 ? tables.decisions.feature(CALL_DEPTH) : null;
        UNTRACKED.forEach(name -> untracked.add(file.addressOf(name)));
    }

    void addPatches(Bytes disk) {
        KernelFile.Table sites = file.table(".retpoline_sites");
        X86Decoder decoder = new X86Decoder(64);
        long array = file.addressOf("__x86_indirect_thunk_array");
        int thunkSize = (int) (file.addressOf("__x86_indirect_thunk_rcx") - array);
        for (int at = 0;
                at + 4 <= sites.size() && retpolineFeature >= 0 && fenceFeature >= 0 && thunkSize > 0;
                at += 4) {
            long site = sites.relative(at);
            int length = file.isText(site) ? decoder.decode(disk, (int) (site - file.textStart)) : 0;
            long register = length >= 5 && decoder.branchKind().isDirect()
                    ? (decoder.branchTarget(site) - array) / thunkSize
                    : -1;
            if (register >= 0 && register < 16) {
                Indirect branch = new Indirect(decoder.opcode(), (int) register, length, thunkSize);
                tables.add(site, length, Mechanism.RETPOLINE, branch::rewrite);
            }
        }
        tables.addAll(file.table(".return_sites"), 5, Mechanism.RETURN_THUNK, (site, text, choices) -> {
            // One that is a ret already is the trampoline of a static call.
            if (text.get(site) == SiteText.JUMP || text.get(site) == SiteText.RETURN) {
                putReturn(site, text, choices);
            }
        });
    }

    void putReturn(long site, SiteText text, Choices choices) {
        long thunk = returnThunk.target(choices.of(returnThunk));
        if (thunk == 0 || (thunk == itsReturn && (site & UPPER_HALF) != 0)) {
            text.fill(text.put(site, SiteText.RETURN), site + 5, SiteText.TRAP);
        } else {
            text.branch(site, SiteText.JUMP, thunk);
        }
    }

    /** Where a conditional tail call of nothing goes. */
    long conditionalReturn(Choices choices) {
        long thunk = returnThunk.target(choices.of(returnThunk));
        return thunk == 0
                ? file.addressOf("__static_call_return")
                : tables.relocatesReplacements ? thunk : returnThunk.target(0);
    }

    /** Where a direct call of a function goes. */
    long entryOf(long function, Choices choices) {
        return callDepth != null && isTrackable(function) && choices.of(callDepth) == Decision.ON
                ? function - counter.size()
                : function;
    }

    /** A call that has been moved into the padding already is not aligned, although more padding may lie before it. */
    private boolean isTrackable(long function) {
        return file.isText(function - counter.size())
                && (function & 15) == 0
                && !untracked.contains(function)
                && file.word(function - 8, 8) == 0x9090909090909090L;
    }

    /** Must come after the alternatives, whose calls it moves too. */
    void addCallDepthPatches() {
        if (callDepth == null) {
            return;
        }
        Decision tracking = callDepth;
        Patch.Rule call = (site, text, choices) -> {
            if (text.get(site) == SiteText.CALL) {
                long target = site
                        + 5
                        + ByteBuffer.wrap(text.get(site + 1, 4))
                                .order(ByteOrder.LITTLE_ENDIAN)
                                .getInt();
                text.branch(site, SiteText.CALL, entryOf(target, choices));
            }
        };
        for (Patch patch : List.copyOf(tables.patches)) {
            if (patch.length() >= 5
                    && (patch.mechanism() == Mechanism.ALTERNATIVE || patch.mechanism() == Mechanism.PARAVIRT)) {
                tables.add(patch.address(), 5, patch.mechanism(), call);
            }
        }
        tables.addAll(file.table(".call_sites"), 5, Mechanism.CALL_DEPTH, call);
        X86Decoder decoder = new X86Decoder(64);
        int field = decoder.decode(counter.bytes(), 0) > 0 ? decoder.ripRelativeAt() : -1;
        long operand = counter.address() + field + 4 + decoder.displacement();
        byte[] code = counter.bytes().toArray(0, counter.size());
        Patch.Rule padding = (site, text, choices) -> {
            if (choices.of(tracking) == Decision.ON) {
                text.put(site, code);
                if (field > 0) {
                    text.branch(site + field - 1, code[field - 1], operand);
                }
                // The kernel fills only the padding of functions that are called.
                text.markUnknown(site, code.length);
            }
        };
        for (long function : file.symbols().keySet()) {
            if (file.isText(function) && isTrackable(function)) {
                tables.add(function - code.length, code.length, Mechanism.CALL_DEPTH, padding);
            }
        }
    }

    /** A call, jump or conditional jump to the thunk of a register. */
    private final class Indirect {
        private final int opcode;
        private final int register;
        private final int length;
        private final int thunkSize;
        private final Decision retpoline = tables.decisions.feature(retpolineFeature);
        private final Decision fence = tables.decisions.feature(fenceFeature);

        Indirect(int opcode, int register, int length, int thunkSize) {
            this.opcode = opcode;
            this.register = register;
            this.length = length;
            this.thunkSize = thunkSize;
        }

        void rewrite(long site, SiteText text, Choices choices) {
            boolean isFenced = choices.of(fence) == Decision.ON;
            boolean isCall = opcode == SiteText.CALL;
            if (!isFenced && choices.of(retpoline) == Decision.ON) {
                if (callDepth != null && choices.of(callDepth) == Decision.ON) {
                    retarget(
                            site,
                            text,
                            file.addressOf(
                                            isCall
                                                    ? "__x86_indirect_call_thunk_array"
                                                    : "__x86_indirect_jump_thunk_array")
                                    + (long) register * thunkSize);
                }
                return;
            }
            boolean isConditional = !isCall && opcode != SiteText.JUMP;
            int before = (isConditional ? 2 : 0) + (isFenced ? LFENCE.length : 0);
            int size = register < 8 ? 2 : 3;
            if (itsThunks != null
                    && ((site + before + size - 1) & UPPER_HALF) == 0
                    && choices.of(itsThunks) == Decision.ON) {
                // The real thunk is made at boot, at an address that nothing tells. This one has the same instruction.
                retarget(site, text, file.addressOf("__x86_indirect_its_thunk_array") + 64L * register);
                text.markUnknown(site + length - 4, 4);
            } else if (before + size <= length) {
                long at = isConditional ? text.put(text.put(site, 0x70 + ((opcode & 0xf) ^ 1)), length - 2) : site;
                putPlain(isFenced ? text.put(at, LFENCE) : at, site + length, size, text);
                tables.nops.merge(text, site, length);
            }
        }

        private void putPlain(long start, long end, int size, SiteText text) {
            boolean isCall = opcode == SiteText.CALL;
            boolean padsWithPrefixes = file.isAtLeast(6, 18);
            long at = isCall && padsWithPrefixes && end - start - size <= 3 ? end - size : start;
            text.fill(start, at, CS_PREFIX);
            at = text.put(
                    text.put(register < 8 ? at : text.put(at, 0x41), 0xff), (isCall ? 0xd0 : 0xe0) + register % 8);
            text.fill(at, end, !isCall && padsWithPrefixes ? SiteText.TRAP : SiteText.NOP);
            if (!isCall && at < end) {
                text.put(at, SiteText.TRAP);
            }
        }

        private void retarget(long site, SiteText text, long thunk) {
            text.branch(site + length - 5, opcode, thunk);
        }
    }
}
