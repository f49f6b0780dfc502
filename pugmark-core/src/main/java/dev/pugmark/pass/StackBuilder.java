package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.machine.identity.ThisMachine;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.CallchainMarker;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.CodeMap;
import dev.pugmark.stack.unwind.LaterMemory;
import dev.pugmark.stack.unwind.ManagedRuntime;
import dev.pugmark.stack.unwind.PreciseUnwinder;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.stack.unwind.Unwinder;
import dev.pugmark.stack.unwind.UnwoundStack;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds a sample's stack from whatever it has: the kernel's chain, deferred frames, branch records, a stack copy. */
final class StackBuilder {
    private static final int DEFAULT_CHAIN_LIMIT = 127;
    private static final int ABI_64 = 2;
    private static final long FRESH_NANOS = 100_000_000;

    private final PerfData data;
    private final Set<UnwindMethod> methods;
    private final Locator locator;
    private final CodeMaps codeMaps;
    /** simpleperf stores the address of each call, not the return address. */
    private final boolean chainsHoldCalls;
    /** simpleperf and hiperf put their walk in the chain and drop the registers, but leave the attr as it was. */
    private final boolean recorderUnwinds;

    private final UnwoundStack unwound = new UnwoundStack();
    private final StoredStack stored = new StoredStack();
    /** By the samples' ABI: for 32-bit and for 64-bit processes. */
    private final @Nullable Unwinder[] unwinders = new Unwinder[2];

    private @Nullable PreciseUnwinder precise;
    private boolean wantedMemory;
    private long[] userChain = new long[DEFAULT_CHAIN_LIMIT];
    /** Where the user's frames begin in the stack being built; -1 while it has none. */
    private int firstUserFrame;

    StackBuilder(PerfData data, Set<UnwindMethod> methods, Locator locator, CodeMaps codeMaps) {
        this.data = data;
        this.methods = methods;
        this.locator = locator;
        this.codeMaps = codeMaps;
        Features features = data.header().features();
        chainsHoldCalls = features.isOfSimpleperf();
        recorderUnwinds = features.isOfSimpleperf() || features.isOfHiperf();
    }

    /** {@code recorded} is the event whose layout the sample has. */
    void build(ResolvedSample sample, Event recorded, @Nullable Bytes deferred, Stack stack) {
        SampleReader fields = sample.fields();
        SampleLayout layout = recorded.layout();
        stack.clear();
        firstUserFrame = -1;
        if (stored.read(fields, layout)) {
            addStored(sample, stack);
            return;
        }
        boolean awaitsUserFrames =
                addChain(sample, fields.bytes, fields.callchainAt, fields.callchainLength, fields.mode(), stack);
        if (deferred != null) {
            addChain(sample, deferred, 24, deferred.cursor(24).checkedCount(deferred.i64(16), 8), Misc.USER, stack);
        } else if (awaitsUserFrames) {
            stack.end(StackEnd.DEFERRED_MISSING);
        }
        boolean hasCopy = layout.has(SampleType.STACK_USER) && layout.has(SampleType.REGS_USER);
        boolean wasUnwound = hasCopy && fields.userAbi == 0 && (recorderUnwinds || firstUserFrame >= 0);
        if (!wasUnwound && stack.size() >= DEFAULT_CHAIN_LIMIT && stack.size() == chainLimit(recorded)) {
            stack.end(StackEnd.CHAIN_TOO_SHORT);
        }
        if (hasCopy && !wasUnwound && !Misc.isGuest(fields.mode())) {
            unwind(sample, layout, stack);
        } else if (layout.has(SampleType.BRANCH_STACK)
                && (layout.branchSampleType() & SampleType.BRANCH_CALL_STACK) != 0) {
            addBranchCalls(sample, stack);
        } else if (fields.userAbi == ABI_64 && firstUserFrame >= 0) {
            addLeafCaller(sample, layout, stack);
        }
        if (stack.size() == 0) {
            stack.add(fields.ip, sample.location(), false, UnwindMethod.SAMPLE);
        }
    }

    private static boolean isPrecise(SampleReader fields) {
        return (fields.misc & Misc.EXACT_IP) != 0 && fields.mode() == Misc.USER;
    }

    private static long chainLimit(Event event) {
        long limit = event.attr().get(AttrField.SAMPLE_MAX_STACK);
        return limit == 0 ? DEFAULT_CHAIN_LIMIT : limit;
    }

    /** Returns whether the chain ends in a cookie. */
    private boolean addChain(ResolvedSample sample, Bytes bytes, int at, int length, int firstMode, Stack stack) {
        int mode = firstMode;
        AddressSpace space = sample.task().space(mode);
        long time = sample.fields().time;
        boolean isReturn = false;
        for (int i = 0; i < length; i++) {
            long address = bytes.i64(at + 8 * i);
            if (CallchainMarker.is(address)) {
                if (address == CallchainMarker.USER_DEFERRED) {
                    return true;
                }
                mode = CallchainMarker.mode(address, mode);
                space = sample.task().space(mode);
                isReturn = false;
                continue;
            }
            if (!isReturn && mode == Misc.USER && firstUserFrame < 0) {
                firstUserFrame = stack.size();
            }
            Location location = locator.locate(space, mode, address, isReturn && !chainsHoldCalls, time);
            stack.add(
                    address,
                    location,
                    locator.lastWasCall(),
                    stack.size() == 0 ? UnwindMethod.SAMPLE : UnwindMethod.KERNEL);
            isReturn = true;
        }
        return false;
    }

    /** The processor's own record of the calls that have not returned replaces the walk by frame pointers. */
    private void addBranchCalls(ResolvedSample sample, Stack stack) {
        SampleReader fields = sample.fields();
        if (fields.branchCount == 0) {
            return;
        }
        if (isPrecise(fields)) {
            // The calls are those of the sampled moment; the chain is from the interrupt, and may be of another
            // function.
            stack.truncate(0);
            addUserFrame(sample, fields.ip, false, UnwindMethod.SAMPLE, stack);
        } else if (firstUserFrame >= 0) {
            stack.truncate(firstUserFrame + 1);
        } else {
            addUserFrame(
                    sample,
                    fields.mode() == Misc.USER ? fields.ip : fields.branchTo(0),
                    false,
                    UnwindMethod.KERNEL,
                    stack);
        }
        for (int i = 0; i < fields.branchCount; i++) {
            addUserFrame(sample, fields.branchFrom(i), false, UnwindMethod.KERNEL, stack);
        }
    }

    private void addStored(ResolvedSample sample, Stack stack) {
        SampleReader fields = sample.fields();
        addChain(
                sample, fields.bytes, fields.callchainAt, fields.callchainLength - stored.size(), fields.mode(), stack);
        for (int i = 0; i < stored.size(); i++) {
            int before = stack.size();
            if (stored.managedFrame(i) != 0) {
                for (Location location : locator.managed(fields.pid, stored.managedFrame(i))) {
                    stack.add(stored.address(i), location, stored.isReturnAddress(i), stored.method(i));
                }
            }
            if (stack.size() == before) {
                addUserFrame(sample, stored.address(i), stored.isReturnAddress(i), stored.method(i), stack);
            }
        }
        if (stack.size() == 0) {
            stack.add(fields.ip, sample.location(), false, UnwindMethod.SAMPLE);
        }
        stack.end(stored.end());
    }

    /** The kernel's walk by frame pointers skips the caller of a function that has no frame of its own yet. */
    private void addLeafCaller(ResolvedSample sample, SampleLayout layout, Stack stack) {
        Unwinder walker = unwinder(sample);
        int word = walker == null ? -1 : walker.linkRegisterIndex(layout.userRegisterMask());
        if (walker == null || word < 0) {
            return;
        }
        SampleReader fields = sample.fields();
        CodeMap code = codeMaps.of(sample.task().user());
        long ip = stack.address(firstUserFrame);
        long caller = walker.callerInLinkRegister(ip, fields.bytes.i64(fields.userRegistersAt + 8 * word), code);
        if (caller != 0) {
            addUserFrame(sample, caller, true, walker.methodAt(ip, code), stack);
            stack.moveLastTo(firstUserFrame + 1);
        }
    }

    private void unwind(ResolvedSample sample, SampleLayout layout, Stack stack) {
        stack.end(walk(sample, layout, null));
        if (firstUserFrame >= 0 && unwound.size() > 0) {
            stack.truncate(firstUserFrame);
        }
        for (int i = 0; i < unwound.size(); i++) {
            addUserFrame(sample, unwound.address(i), unwound.isReturnAddress(i), unwound.method(i), stack);
        }
    }

    /** The frames of the last {@link #walk}; none if the copy could not be unwound at all. */
    UnwoundStack unwound() {
        return unwound;
    }

    /** Unwinds the stack copy, and goes on with the kernel's user chain if there is one. It looks up no names. */
    StackEnd walk(ResolvedSample sample, SampleLayout layout, @Nullable ManagedRuntime runtime) {
        SampleReader fields = sample.fields();
        unwound.clear();
        wantedMemory = false;
        if (fields.userAbi == 0) {
            // A kernel thread, or one that has given up its memory: there is no user part.
            return fields.mode() == Misc.USER ? StackEnd.REGISTERS_MISSING : StackEnd.ROOT;
        }
        Unwinder walker = unwinder(sample);
        if (walker == null) {
            return StackEnd.NO_UNWIND_INFO;
        }
        CodeMap code = codeMaps.of(sample.task().user());
        walker.use(fields.userAbi == ABI_64 ? runtime : null);
        if (data.input().isUrgent()) {
            walker.rememberRoots();
        }
        int first = StoredStack.userMarkerIn(fields) + 1;
        int length = Math.max(0, fields.callchainLength - first);
        boolean isPrecise = isPrecise(fields);
        boolean followsLateRegisters = isPrecise && fields.userAbi == ABI_64;
        if (followsLateRegisters && precise == null) {
            precise = new PreciseUnwinder(walker, unwound);
        }
        long mask = layout.userRegisterMask();
        StackEnd end = followsLateRegisters && precise != null
                ? precise.unwind(
                        mask,
                        fields.bytes,
                        fields.userRegistersAt,
                        fields.stackAt,
                        fields.stackSize,
                        length == 0 ? 0 : fields.callchain(first),
                        code)
                : walker.unwind(
                        mask, fields.bytes, fields.userRegistersAt, fields.stackAt, fields.stackSize, code, unwound);
        if (!end.isOutsideCopy()) {
            return walker.finish(end, code, null, unwound);
        }
        userChain = length <= userChain.length ? userChain : new long[length];
        for (int i = 0; i < length; i++) {
            userChain[i] = fields.callchain(first + i);
        }
        end = walker.continueWithChain(end, userChain, 0, length, isPrecise, code, unwound);
        LaterMemory memory =
                end == StackEnd.OTHER_STACK && data.input().isUrgent() ? memoryOf(fields.pid, fields.time) : null;
        return walker.finish(walker.continueInMemory(end, code, unwound), code, memory, unwound);
    }

    /** It reads nothing once the sample is old: the program may have gone on to another phase, with other callers. */
    private LaterMemory memoryOf(int pid, long time) {
        return (address, into) -> {
            wantedMemory = true;
            if (Math.abs(ThisMachine.ageOf(time)) < FRESH_NANOS) {
                ThisMachine.readMemory(pid, address, into);
            }
        };
    }

    /** Whether the last {@link #walk} needed the process's memory. */
    boolean wantedMemory() {
        return wantedMemory;
    }

    private void addUserFrame(ResolvedSample sample, long address, boolean isReturn, UnwindMethod method, Stack stack) {
        Location location = locator.locate(
                sample.task().user(), Misc.USER, isReturn ? address - 1 : address, false, sample.fields().time);
        stack.add(address, location, isReturn, method);
    }

    private @Nullable Unwinder unwinder(ResolvedSample sample) {
        int index = sample.fields().userAbi == ABI_64 ? 1 : 0;
        if (unwinders[index] == null) {
            Architecture arch = architecture(sample.task(), index == 1 ? Long.BYTES : Integer.BYTES);
            unwinders[index] = arch == null ? null : new Unwinder(arch, methods);
        }
        return unwinders[index];
    }

    /** An unfinished recording does not name its architecture, but the binaries that it maps do. */
    private @Nullable Architecture architecture(Task task, int wordSize) {
        String name = data.header().features().text(Feature.ARCH);
        if (name != null) {
            Architecture named = Architectures.named(name);
            Architecture arch = named == null ? null : Architectures.ofProcess(named, wordSize);
            if (arch == null) {
                String what = named != null && named.isUnwound() ? "32-bit processes on " + name : name;
                data.findings()
                        .add(FindingKind.STACKS_CUT
                                .about(name, "stack copies of " + what + " cannot be unwound")
                                .remedy("; record with -g to get the kernel's own chains"));
            }
            return arch;
        }
        for (Mapping mapping : task.user().mappings()) {
            Binary binary = mapping.executable() ? mapping.image().names().code() : null;
            if (binary != null) {
                Architecture arch = Architectures.of(binary.elf());
                return arch == null ? null : Architectures.ofProcess(arch, wordSize);
            }
        }
        return null;
    }
}
