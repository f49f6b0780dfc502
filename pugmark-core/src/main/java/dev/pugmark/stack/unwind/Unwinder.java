package dev.pugmark.stack.unwind;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.FrameChain;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Walks stack copies, with one loop for all architectures and methods. One for each thread. */
public final class Unwinder {
    /** Twice what the largest stack copy of perf can hold. */
    private static final int MAX_FRAMES = 16384;
    /** A frame pointer that nothing vouches for is not believed farther than this past the copy. */
    private static final long MAX_UNSEEN_FRAME = 1 << 20;
    /** A larger frame than this comes from a wrong register, not from a deep stack. */
    private static final long MAX_FRAME = 1L << 30;

    /** The most frames that the C library has beyond its call of a thread's first function. */
    private static final int START_FRAMES = 2;

    private static final int MOST_THREAD_STARTS = 1 << 16;

    private final Architecture arch;
    private final FrameChain chain;
    private final long[] addressMasks;
    private final Sites sites;
    private final StackCopy stack;
    private final FrameCursor frame;
    /** For return addresses near the root, those that a walk has found beyond them. It outlasts new mappings. */
    private final Long2ObjectOpenHashMap<long[]> beyond = new Long2ObjectOpenHashMap<>();

    private final RuntimeBridge bridge;
    private final GoStacks goStacks;
    private final UnwoundStack further = new UnwoundStack();
    private @Nullable ManagedRuntime runtime;
    private boolean remembersRoots;
    private Bytes record = Bytes.EMPTY;
    private long registerMask;
    private int registersAt;
    private boolean isAtSample;
    private boolean hasSwitchedStacks;
    private long sampledFramePointer;
    private @Nullable Site lastSite;

    /** Signal frames are passed whatever the methods are. */
    public Unwinder(Architecture arch, Set<UnwindMethod> methods) {
        this.arch = arch;
        chain = arch.chains().getFirst();
        addressMasks = new long[arch.addressWidths().size()];
        for (int i = 0; i < addressMasks.length; i++) {
            addressMasks[i] = -1L >>> (64 - arch.addressWidths().get(i)) & ~arch.modeBits();
        }
        stack = new StackCopy(arch.wordSize());
        sites = new Sites(arch, methods);
        frame = new FrameCursor(arch, stack);
        bridge = new RuntimeBridge(frame, stack, sites);
        goStacks = new GoStacks(this, arch, frame);
    }

    /** Lets one walk finish another. Only for a sole unwinder, since the result then depends on what it has seen. */
    public void rememberRoots() {
        remembersRoots = true;
    }

    /** The runtime of the samples that follow; null if their process has none. */
    public void use(@Nullable ManagedRuntime managed) {
        runtime = managed;
        sites.leavesGeneratedCode = managed != null && managed.hasOwnCode();
    }

    /**
     * Walks one sample. Its registers are the words at {@code registersAt}, one for each bit of perf's mask; its stack
     * copy starts at the stack pointer. {@code out} is left empty if there is no instruction pointer.
     */
    public StackEnd unwind(
            long registerMask,
            Bytes record,
            int registersAt,
            int stackAt,
            int stackSize,
            CodeMap code,
            UnwoundStack out) {
        return load(registerMask, record, registersAt, stackAt, stackSize, out)
                ? walkFrom(sites.at(code, out.address(0), false), 0, 0, out)
                : StackEnd.REGISTERS_MISSING;
    }

    /** Takes a sample, and puts its instruction pointer in {@code out}. False if it lacks that or the stack pointer. */
    boolean load(long registerMask, Bytes record, int registersAt, int stackAt, int stackSize, UnwoundStack out) {
        record.require(stackAt, stackSize);
        this.registerMask = registerMask;
        this.record = record;
        this.registersAt = registersAt;
        out.clear();
        lastSite = null;
        hasSwitchedStacks = false;
        frame.load(registerMask, record, registersAt);
        if (frame.knows(arch.programCounter())) {
            out.add(frame.get(arch.programCounter()), false, UnwindMethod.SAMPLE);
        }
        sampledFramePointer = frame.get(arch.framePointer());
        stack.reset(record, stackAt, stackSize, frame.get(arch.stackPointer()));
        isAtSample = true;
        return out.size() > 0 && frame.knows(arch.stackPointer());
    }

    /**
     * Walks the loaded sample as if it had been taken at {@code start}.
     *
     * @param skipped the bytes of the copy that belong to functions which {@code start} has called
     * @param savedFramePointer where in those its frame pointer was saved; 0 if it is still in the register
     */
    StackEnd walkFrom(Site start, int skipped, long savedFramePointer, UnwoundStack out) {
        for (boolean tracksAll = false; ; tracksAll = true) {
            if (!isAtSample) {
                frame.load(registerMask, record, registersAt);
            }
            isAtSample = false;
            frame.startAt(start.address, skipped, savedFramePointer);
            keepOnly(start, out);
            StackEnd end = walk(start, tracksAll, out);
            while (isStuck(end) && runtime != null && runtime.resume(bridge.in(start.code), out)) {
                end = walk(siteOfLast(start.code, out), tracksAll, out);
            }
            if (remembersRoots && end == StackEnd.ROOT && endedAtOutermost()) {
                noteThreadStart(out);
            }
            if (end != null) {
                return isStuck(end) && isInStartUpCode(start, out) ? StackEnd.ROOT : end;
            }
        }
    }

    /** The first row of its table is often that of any other function, and a {@code main} without one hides its stack pointer. */
    private boolean isInStartUpCode(Site start, UnwoundStack out) {
        return out.size() == 1
                ? sites.isEntryCode(start)
                : lastSite != null
                        && lastSite.isReturn
                        && (sites.startsThread(lastSite) || sites.isEntryCode(lastSite));
    }

    private static boolean isStuck(@Nullable StackEnd end) {
        return end == StackEnd.NO_UNWIND_INFO || end == StackEnd.BINARY_MISSING || end == StackEnd.CORRUPT;
    }

    private Site siteOfLast(CodeMap code, UnwoundStack out) {
        return sites.at(code, out.address(out.size() - 1), out.isReturnAddress(out.size() - 1));
    }

    /** A chain of frame pointers stops short of the C library's outermost frames, which are the same in every thread. */
    private void noteThreadStart(UnwoundStack out) {
        for (int i = out.size() - 2; i > 0 && i >= out.size() - 1 - START_FRAMES; i--) {
            if (!beyond.containsKey(out.address(i)) && beyond.size() < MOST_THREAD_STARTS) {
                long[] outer = new long[out.size() - 1 - i];
                for (int j = 0; j < outer.length; j++) {
                    outer[j] = out.address(i + 1 + j);
                }
                beyond.put(out.address(i), outer);
            }
        }
    }

    /**
     * Goes on from the walk just made, if that ran out of stack, with what the thread's stack holds by now. The new
     * frames are kept only if they lead to the root, and are marked as inferred.
     */
    public StackEnd continueInMemory(StackEnd end, CodeMap code, UnwoundStack out) {
        boolean isCut = end == StackEnd.STACK_COPY_TOO_SHORT || end == StackEnd.CHAIN_TOO_SHORT;
        if (!isCut || runtime == null || out.size() == 0 || !bridge.lengthen(runtime, record)) {
            return end;
        }
        further.clear();
        if (walkFrom(sites.at(code, out.address(0), false), 0, 0, further) != StackEnd.ROOT
                || !out.extendTo(further, UnwindMethod.INFERRED)) {
            return end;
        }
        return StackEnd.ROOT;
    }

    /**
     * The last step for each sample: adds what the walk and the kernel's chain miss where Go changes stacks.
     *
     * @param memory that of the sample's process, if it is still running here
     */
    public StackEnd finish(StackEnd end, CodeMap code, @Nullable LaterMemory memory, UnwoundStack out) {
        try {
            return hasSwitchedStacks && arch.wordSize() == Long.BYTES
                    ? goStacks.mend(end, lastSite, code, memory, out)
                    : end;
        } catch (DamagedInputException e) {
            return StackEnd.CORRUPT;
        }
    }

    void keepOnly(Site site, UnwoundStack out) {
        lastSite = null;
        out.clear();
        out.add(site.address, site.isReturn, UnwindMethod.SAMPLE);
    }

    /** Whether the last walk came to a frame that is known to have no caller. */
    boolean endedAtOutermost() {
        return lastSite != null && lastSite.rule == null && lastSite.end == StackEnd.ROOT;
    }

    Sites sites() {
        return sites;
    }

    StackCopy stack() {
        return stack;
    }

    /** Returns null if the walk must be made again with all registers tracked. */
    @Nullable
    StackEnd walk(Site innermost, boolean tracksAll, UnwoundStack out) {
        Site site = innermost;
        boolean isInferred = false;
        while (out.size() < MAX_FRAMES) {
            if (site.isGenerated && runtime != null && runtime.owns(site.address)) {
                lastSite = null;
                StackEnd end = runtime.walk(bridge.in(site.code), out);
                if (end != null) {
                    return end;
                }
                site = siteOfLast(site.code, out);
                continue;
            }
            lastSite = site;
            hasSwitchedStacks |= site.switchesStacks;
            Rule rule = site.rule;
            if (rule == null) {
                return site.end;
            }
            FrameCursor.Failure failure = frame.findCaller(rule);
            if (failure == FrameCursor.Failure.LOST_REGISTER) {
                if (!tracksAll && frame.lostAnUntrackedRegister()) {
                    return null;
                }
                isInferred = !sites.fallback(site).avoidsFramePointer && findFramePointer(site);
                if (isInferred) {
                    continue;
                }
                site = sites.fallback(site);
                if (site.rule == null && out.size() == 1) {
                    return StackEnd.REGISTERS_MISSING;
                }
                continue;
            } else if (failure != null) {
                return failure == FrameCursor.Failure.NONSENSE ? StackEnd.CORRUPT : leftTheCopy(site, out);
            }
            Site caller = siteOf(site.code, frame.returnAddress(), !rule.isSignalFrame());
            StackEnd end = judge(site, caller);
            // Assembly code may push a register that its table does not know of, as glibc's memcpy for i386 does.
            if (end == StackEnd.CORRUPT
                    && !site.isReturn
                    && site.source == Site.Source.TABLE
                    && sites.fallback(site).source == Site.Source.CODE) {
                site = sites.fallback(site);
                continue;
            } else if (end != null) {
                return end;
            }
            frame.moveToCaller(rule, caller.address, tracksAll);
            add(caller, isInferred ? UnwindMethod.INFERRED : site.method, out);
            isInferred = false;
            site = caller;
        }
        return StackEnd.CORRUPT;
    }

    private boolean findFramePointer(Site site) {
        long found = frame.knows(arch.framePointer()) || !frame.knows(arch.stackPointer())
                ? 0
                : FramePointerSearch.find(arch, sites, site, stack, frame.floor());
        if (found != 0) {
            frame.assumeFramePointer(found);
        }
        return found != 0;
    }

    /** Why the step from {@code site} must not be taken, or null. */
    private @Nullable StackEnd judge(Site site, Site caller) {
        if (!caller.isReturn) {
            return null; // a signal may interrupt anywhere, even outside all code
        }
        boolean isOnTrust = site.source == Site.Source.CHAIN && chain.kind() != FrameChain.Kind.MANDATORY_BACK_CHAIN;
        if (caller.source == Site.Source.UNMAPPED) {
            return isOnTrust ? StackEnd.NO_UNWIND_INFO : caller.address == 0 ? StackEnd.ROOT : StackEnd.CORRUPT;
        }
        if (caller.address == site.address && frame.staysInPlace()) {
            return StackEnd.CORRUPT;
        }
        return site.source == Site.Source.TABLE || sites.canBeReturnedTo(caller) ? null : StackEnd.NO_UNWIND_INFO;
    }

    private StackEnd leftTheCopy(Site site, UnwoundStack out) {
        long missed = frame.missedAddress();
        if (site.source == Site.Source.CHAIN) {
            // Every ABI ends the chain with a null link, but a register may be zero by chance.
            boolean isNullLink = missed >= 0 && missed < 256;
            boolean cameAlongChain = out.method(out.size() - 1) == site.method;
            if (isNullLink && (cameAlongChain || chain.kind() == FrameChain.Kind.MANDATORY_BACK_CHAIN)) {
                return StackEnd.ROOT;
            }
            return isAbove(missed, MAX_UNSEEN_FRAME) ? StackEnd.STACK_COPY_TOO_SHORT : StackEnd.NO_UNWIND_INFO;
        }
        if (requireNonNull(site.rule).switchesStacks() || !isAbove(frame.floor(), MAX_UNSEEN_FRAME)) {
            return StackEnd.OTHER_STACK;
        }
        return frame.floor() > stack.end() || isAbove(missed, MAX_FRAME)
                ? StackEnd.STACK_COPY_TOO_SHORT
                : StackEnd.CORRUPT;
    }

    private boolean isAbove(long address, long limit) {
        return address >= stack.start() && address - stack.end() < limit;
    }

    /** A sample does not say which bits hold a return address's signature: the widest address that is code wins. */
    private Site siteOf(CodeMap code, long signedAddress, boolean isReturn) {
        Site site = sites.at(code, signedAddress & addressMasks[0], isReturn);
        for (int i = 1; site.source == Site.Source.UNMAPPED && isReturn && i < addressMasks.length; i++) {
            Site narrower = sites.at(code, signedAddress & addressMasks[i], true);
            site = narrower.source == Site.Source.UNMAPPED ? site : narrower;
        }
        return site;
    }

    private static void add(Site site, UnwindMethod method, UnwoundStack out) {
        out.add(site.address, site.isReturn && site.method != UnwindMethod.SIGNAL && !site.isPlanted, method);
    }

    /**
     * Goes on from the walk just made, if that ran out of stack, with the kernel's frame-pointer chain of the same
     * sample. {@code kernelChain[from]} is the user instruction pointer, and return addresses follow up to {@code to}.
     * The two are joined only if the copy shows that the kernel passed through the very frame where the walk stopped,
     * and the chain is followed only through functions that keep a frame pointer.
     *
     * @param end what {@link #unwind} returned
     * @return why the stack ends now
     */
    public StackEnd continueWithChain(
            StackEnd end, long[] kernelChain, int from, int to, boolean isPrecise, CodeMap code, UnwoundStack out) {
        Site site = lastSite;
        if (!end.isOutsideCopy() || site == null || !site.isLinked || from >= to) {
            return end;
        }
        int next = sampledFramePointer == stack.start() - Long.BYTES && arch.linkRegister() >= 0
                ? findJointByAddresses(kernelChain, from + 1, to, code, out)
                : findJoint(kernelChain, from + 1, to);
        // A precise sample's chain starts elsewhere, so there the copy must confirm some of it.
        if (next < 0 || (kernelChain[from] != out.address(0) && !(isPrecise && next > from + 1))) {
            return end;
        }
        for (; site.isLinked && next < to; next++) {
            Site caller = siteOf(code, kernelChain[next], true);
            if (caller.source == Site.Source.UNMAPPED || (caller.isGenerated && sites.leavesGeneratedCode)) {
                return end;
            }
            add(caller, UnwindMethod.KERNEL, out);
            hasSwitchedStacks |= caller.switchesStacks;
            site = caller;
        }
        // The C library may keep no frame pointer, but past its call of the thread's first function is nothing to lose.
        if ((site.rule == null && site.end == StackEnd.ROOT) || (site.isReturn && sites.startsThread(site))) {
            long[] outer = site.rule == null ? null : beyond.get(site.address);
            for (int i = 0; outer != null && i < outer.length; i++) {
                out.add(outer[i], true, UnwindMethod.INFERRED);
            }
            return StackEnd.ROOT;
        }
        return site.switchesStacks ? StackEnd.OTHER_STACK : site.isLinked ? StackEnd.CHAIN_TOO_SHORT : end;
    }

    /**
     * The return address of the function at {@code ip}, if its table or code proves that this is still in the link
     * register and that the frame pointer is still its caller's, so that the kernel's chain skips the caller. Else 0.
     */
    public long callerInLinkRegister(long ip, long linkRegister, CodeMap code) {
        Site site = sites.at(code, ip, false);
        Rule rule = site.rule;
        if (rule == null || site.source == Site.Source.CHAIN || !keepsLinkRegister(rule)) {
            return 0;
        }
        Site caller = siteOf(code, linkRegister, true);
        return caller.source != Site.Source.UNMAPPED && sites.canBeReturnedTo(caller) ? caller.address : 0;
    }

    /** The method that {@link #callerInLinkRegister} goes by. */
    public UnwindMethod methodAt(long ip, CodeMap code) {
        return sites.at(code, ip, false).method;
    }

    /** Which of the registers of perf's mask is the link register; -1 if none, or if the kernel's chain has it anyway. */
    public int linkRegisterIndex(long registerMask) {
        if (chain.kind() != FrameChain.Kind.FRAME_POINTER || arch.linkRegister() < 0) {
            return -1;
        }
        int index = 0;
        for (long left = registerMask; left != 0; left &= left - 1, index++) {
            if (arch.sampledRegister(Long.numberOfTrailingZeros(left)) == arch.linkRegister()) {
                return index;
            }
        }
        return -1;
    }

    private boolean keepsLinkRegister(Rule rule) {
        RegisterRule returnAddress = rule.returnAddress();
        return arch.linkRegister() >= 0
                && rule.framePointer().equals(RegisterRule.UNCHANGED)
                && (returnAddress.equals(RegisterRule.UNCHANGED)
                        || returnAddress.equals(RegisterRule.value(arch.linkRegister(), 0)));
    }

    /** Go on arm64 has its first link just below the copy, so there the kernel must have found the same frames. */
    private int findJointByAddresses(long[] kernelChain, int first, int to, CodeMap code, UnwoundStack out) {
        int index = first;
        for (int i = sites.at(code, out.address(0), false).isLinked ? 1 : 2; i < out.size(); i++) {
            if (index == to || !arch.kernelWalksChain() || kernelChain[index++] != out.address(i)) {
                return -1;
            }
        }
        return index;
    }

    /** Retraces the kernel's steps up to the current frame; returns the index of its caller in the chain, or -1. */
    private int findJoint(long[] kernelChain, int first, int to) {
        if (chain.kind() != FrameChain.Kind.FRAME_POINTER
                || !arch.kernelWalksChain()
                || !frame.knows(arch.framePointer())) {
            return -1;
        }
        int index = first;
        for (long link = sampledFramePointer; link != frame.get(arch.framePointer()); link = stack.word(link)) {
            if (index == to
                    || !stack.holds(link, 2 * arch.wordSize())
                    || ((stack.word(link + arch.wordSize()) ^ kernelChain[index++])
                                    & addressMasks[addressMasks.length - 1])
                            != 0) {
                return -1;
            }
        }
        return index;
    }
}
