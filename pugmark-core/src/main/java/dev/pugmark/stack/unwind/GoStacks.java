package dev.pugmark.stack.unwind;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.go.GoCalls;
import dev.pugmark.binary.go.GoFunction;
import dev.pugmark.stack.code.ControlFlow;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Mends a stack where Go has changed to another: a sample has a copy of only one. One for each thread. */
final class GoStacks {
    private static final int MOST_HOPS = 16;
    private static final int READ_SIZE = 1 << 15;
    /** The frames of {@code cgocall} and its caller, which hold the address of the C function, are smaller. */
    private static final int CGO_FRAMES_SIZE = 160;

    private static final Set<String> PREEMPTS =
            Set.of("runtime.gopreempt_m", "runtime.goschedImpl", "runtime.preemptPark");
    private static final String CALLS_C = "runtime.asmcgocall";
    private static final String CALLS_RUNTIME = "runtime.systemstack";
    private static final String CALLED_BY_C = "runtime.cgocallback";

    /** A place in a Go program. {@code bias} leads from its link-time addresses to the process's. */
    record GoPlace(UnwindTables tables, GoCalls calls, GoFunction function, String name, long bias) {}

    private final Unwinder unwinder;
    private final Architecture arch;
    private final FrameCursor frame;
    private final StackCopy stack;
    private final StackCopy sampled;
    private final UnwoundStack further = new UnwoundStack();
    private @Nullable ByteBuffer buffer;
    private CodeMap code = _ -> null;

    GoStacks(Unwinder unwinder, Architecture arch, FrameCursor frame) {
        this.unwinder = unwinder;
        this.arch = arch;
        this.frame = frame;
        stack = unwinder.stack();
        sampled = new StackCopy(arch.wordSize());
    }

    /** {@code last} is where the walk in the copy stopped; the kernel's chain may have gone on from there. */
    StackEnd mend(StackEnd end, @Nullable Site last, CodeMap process, @Nullable LaterMemory memory, UnwoundStack out) {
        code = process;
        sampled.reset(stack);
        StackEnd mended = end == StackEnd.OTHER_STACK && last != null ? cross(last, memory, out) : end;
        for (int i = 0; i < out.size(); i++) {
            Site site = siteAt(out, i);
            GoPlace place = site.switchesStacks ? placeOf(site) : null;
            if (place != null && place.name.equals("runtime.morestack")) {
                mended = passGrowth(place, i, mended, out);
            } else if (place != null
                    && !place.function.hasFrame()
                    && i + 1 < out.size()
                    && !addHiddenCaller(place, i, out)) {
                out.truncate(i + 1);
                return StackEnd.OTHER_STACK;
            }
        }
        return mended;
    }

    /** The kernel's chain gets past no C code that lacks a frame pointer, and on arm64 to no stack at a lower address. */
    private StackEnd cross(Site last, @Nullable LaterMemory memory, UnwoundStack out) {
        int walked = out.size();
        while (out.method(walked - 1) == UnwindMethod.KERNEL) {
            walked--;
        }
        GoPlace place = placeOf(last);
        if (place == null || walked < 2 || out.address(walked - 1) != last.address) {
            return StackEnd.OTHER_STACK;
        }
        long stackPointer = frame.floor();
        StackEnd end = memory == null ? null : throughMemory(last, siteAt(out, walked - 2), memory);
        if (end == null && place.name.equals(CALLED_BY_C)) {
            end = aroundC(last, place, stackPointer);
        }
        if (end == null) {
            return StackEnd.OTHER_STACK;
        }
        out.truncate(walked);
        for (int i = 2; i < further.size(); i++) {
            out.add(further.address(i), further.isReturnAddress(i), UnwindMethod.INFERRED);
        }
        return end;
    }

    /** Goes by what the other stacks hold now, if that is still a call of the same function and leads to the root. */
    private @Nullable StackEnd throughMemory(Site first, Site inner, LaterMemory memory) {
        restart(inner, first);
        Site site = first;
        for (int hops = 0; hops < MOST_HOPS && frame.knows(arch.framePointer()); hops++) {
            GoPlace place = placeOf(site);
            long link = frame.get(arch.framePointer());
            boolean callsC = place != null && place.name.equals(CALLS_C);
            boolean callsRuntime = place != null && place.name.equals(CALLS_RUNTIME) && place.function.hasFrame();
            if (place == null || link == 0 || !(callsC || callsRuntime || place.name.equals(CALLED_BY_C))) {
                return null;
            }
            show(link, memory);
            Site callee = siteAt(further, further.size() - 2);
            if ((callsC && !isInCallOf(callee, place, link)) || (callsRuntime && !isInParentOf(callee, place, link))) {
                return null;
            }
            frame.restart(site.address, link, link); // The rule goes by the frame pointer.
            StackEnd end = unwinder.walk(site, true, further);
            if (end != StackEnd.OTHER_STACK) {
                return end == StackEnd.ROOT && unwinder.endedAtOutermost() ? end : null;
            }
            site = siteAt(further, further.size() - 1);
        }
        return null;
    }

    private void show(long address, LaterMemory memory) {
        if (sampled.holds(address, 2 * Long.BYTES)) {
            stack.reset(sampled);
            return;
        }
        if (buffer == null) {
            buffer = ByteBuffer.allocateDirect(READ_SIZE).order(ByteOrder.nativeOrder());
        }
        memory.read(address, buffer.clear());
        int length = buffer.position();
        stack.reset(Bytes.of(buffer.clear(), buffer.order(), "a stack", 0), 0, length, address);
    }

    /** Whether the goroutine's frames at {@code link} have an address that leads to the outermost function in C. */
    private boolean isInCallOf(Site inC, GoPlace caller, long link) {
        CodeRegion region = code.regionAt(inC.instruction());
        if (region == null || !ControlFlow.reads(arch)) {
            return false;
        }
        long function =
                region.tables() == caller.tables ? caller.tables.functionStart(inC.instruction() - caller.bias) : -1;
        for (long at = link; at < link + CGO_FRAMES_SIZE && stack.holds(at, Long.BYTES); at += Long.BYTES) {
            long target = stack.word(at) - caller.bias;
            if (target > 0
                    && caller.tables.functionStart(target) == target
                    && caller.tables.goFunctionAt(target) == null) {
                LongSet callees = caller.tables.calleesOf(target);
                if (callees.contains(function) || (function < 0 && callees.contains(ControlFlow.INDIRECT))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Whether the frame at {@code link} returns to a call of {@code systemstack} in the function that has this closure. */
    private boolean isInParentOf(Site closure, GoPlace systemstack, long link) {
        if (!stack.holds(link, 2 * Long.BYTES)) {
            return false;
        }
        long address = stack.word(link + Long.BYTES) - systemstack.bias;
        GoFunction called = systemstack.calls.calleeBefore(address);
        GoFunction parent = systemstack.tables.goFunctionAt(address - 1);
        GoPlace inner = placeOf(closure);
        return called != null
                && called.start() == systemstack.function.start()
                && parent != null
                && inner != null
                && inner.name.startsWith(parent.name() + ".");
    }

    /** A callback's frames lie on top of those that called C. On a thread that C has made, there are none of those. */
    private @Nullable StackEnd aroundC(Site last, GoPlace place, long stackPointer) {
        Rule rule = requireNonNull(place.tables.goRules()).ruleAroundC(last.instruction() - place.bias);
        if (rule == null) {
            return null;
        }
        Site detour = new Site(code, last.address, last.isReturn);
        detour.use(Site.Source.TABLE, rule, UnwindMethod.INFERRED);
        restart(last, last);
        stack.reset(sampled);
        frame.restart(last.address, stackPointer, 0);
        StackEnd end = unwinder.walk(detour, true, further);
        GoPlace resumed = further.size() > 3 ? placeOf(siteAt(further, 2)) : null;
        if (resumed == null || !resumed.name.equals("runtime.systemstack_switch")) {
            return null;
        }
        return end;
    }

    /** The trial starts with two frames that the stack has already. */
    private void restart(Site inner, Site site) {
        further.clear();
        further.add(inner.address, inner.isReturn, UnwindMethod.SAMPLE);
        further.add(site.address, site.isReturn, UnwindMethod.SAMPLE);
    }

    /** Before Go 1.21 the functions that change stacks have no frame record, so the chain skips their caller. */
    private boolean addHiddenCaller(GoPlace place, int index, UnwoundStack out) {
        GoFunction called = place.calls.calleeBefore(out.address(index + 1) - place.bias);
        long found = called == null ? 0 : place.calls.returnIn(called, place.function);
        GoPlace closure = called == null && index > 0 ? placeOf(siteAt(out, index - 1)) : null;
        if (closure != null) {
            GoFunction parent = place.calls.parentOf(closure.function);
            found = parent == null ? 0 : place.calls.returnIn(parent, place.function);
        }
        if (found != 0) {
            out.insert(index + 1, found + place.bias, UnwindMethod.INFERRED);
        }
        return found != 0;
    }

    /**
     * Under {@code morestack} the goroutine's stack is being moved. {@code newstack} has a note of where the function
     * that ran out of it was called from, which gives two frames. Go 1.21 and later cut the chain to the rest.
     */
    private StackEnd passGrowth(GoPlace place, int index, StackEnd end, UnwoundStack out) {
        GoPlace work = index < 2 ? null : placeOf(siteAt(out, index - 2));
        if (work != null && PREEMPTS.contains(work.name)) {
            out.truncate(index + 1); // As after mcall, the scheduler runs on behalf of no goroutine.
            return StackEnd.ROOT;
        }
        long noted = index == 0 ? 0 : notedReturn(place, out.address(index), siteAt(out, index - 1));
        GoFunction grown = noted == 0 ? null : place.calls.calleeBefore(noted - place.bias);
        if (grown == null) {
            out.truncate(index + 1);
            return StackEnd.OTHER_STACK;
        }
        GoFunction called =
                index + 1 < out.size() ? place.calls.calleeBefore(out.address(index + 1) - place.bias) : null;
        boolean goesOn = index + 1 < out.size()
                && (called == null || (noted - place.bias > called.start() && noted - place.bias <= called.end()));
        out.truncate(goesOn ? out.size() : index + 1);
        out.insert(index + 1, grown.start() + 1 + place.bias, UnwindMethod.INFERRED);
        out.insert(index + 2, noted, UnwindMethod.INFERRED);
        return goesOn ? end : StackEnd.OTHER_STACK;
    }

    /** The note is a stack pointer, the return address, the goroutine and three zeros. 0 unless there is just one. */
    private long notedReturn(GoPlace place, long intoMorestack, Site newstack) {
        long slot = sampled.start();
        while (sampled.holds(slot, Long.BYTES) && sampled.word(slot) != intoMorestack) {
            slot += Long.BYTES;
        }
        long size = newstack.rule == null ? 0 : newstack.rule.cfa().offset();
        long from = arch.linkRegister() < 0 ? slot + Long.BYTES - size : slot;
        long found = 0;
        for (long at = from; at < from + size - 5 * Long.BYTES && sampled.holds(at, 6 * Long.BYTES); at += Long.BYTES) {
            long address = sampled.word(at + 8);
            GoFunction callee = place.calls.calleeBefore(address - place.bias);
            if (sampled.word(at) != 0
                    && sampled.word(at + 16) != 0
                    && (sampled.word(at + 24) | sampled.word(at + 32) | sampled.word(at + 40)) == 0
                    && callee != null
                    && place.calls.checksStack(callee)) {
                if (found != 0 && found != address) {
                    return 0;
                }
                found = address;
            }
        }
        return found;
    }

    private Site siteAt(UnwoundStack frames, int index) {
        return unwinder.sites().at(code, frames.address(index), frames.isReturnAddress(index));
    }

    private @Nullable GoPlace placeOf(Site site) {
        CodeRegion region = site.goPlace == null ? code.regionAt(site.instruction()) : null;
        UnwindTables tables = region == null ? null : region.tables();
        if (region != null && tables != null && tables.architecture() == arch) {
            long link = region.linkAddress(site.instruction());
            GoFunction function = tables.goFunctionAt(link);
            site.goPlace = function == null
                    ? null
                    : new GoPlace(tables, tables.goCalls(), function, function.name(), site.instruction() - link);
        }
        return site.goPlace;
    }
}
