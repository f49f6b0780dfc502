package dev.pugmark.linux.hotspot;

import dev.pugmark.base.text.Execution;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.stack.code.WayOut;
import dev.pugmark.stack.unwind.ManagedFrame;
import dev.pugmark.stack.unwind.ManagedRuntime;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.stack.unwind.UnwoundStack;
import org.jspecify.annotations.Nullable;

/**
 * Walks the frames of a JVM's generated code. Where the frame may not be whole, a few ways to the caller are tried in
 * turn, and one is taken only if it leads to a place that a call can return to.
 */
final class FrameWalker {
    private static final int WORD = Long.BYTES;
    private static final int MOST_FRAMES = 16384;
    /** The pointer to the bytecode is the one of these slots below the method that points into it. */
    private static final int NEAREST_BYTECODE_SLOT = 5;

    private static final int FARTHEST_BYTECODE_SLOT = 6;

    private final JavaCode code;
    private final Cpu cpu;
    private final FrameTable frames;
    private final int senderSlot;
    private final int methodSlot;
    /** 0 where the JVM does not say. */
    private final int callWrapperSlot;

    private final int anchorStackPointer;
    private final int anchorFramePointer;
    private final int anchorAddress;

    private ManagedFrame frame;
    private UnwoundStack out;
    private long pc;
    private long sp;
    private long fp;
    /** Whether the present frame was left by a call to Java code, so that it is whole. */
    private boolean calledJava;

    private boolean leftTheCopy;
    /** The last Java frame before the outermost call into Java that has been passed; 0 if there is none. */
    private long anchor;

    @SuppressWarnings("NullAway.Init") // Each walk brings its frame and its stack.
    FrameWalker(JavaCode code, VmTables tables, FrameTable frames) {
        this.code = code;
        this.frames = frames;
        cpu = code.cpu;
        // On arm64 the tables leave these out. The slots are the same there, and the bytecode pointer bears them out.
        senderSlot = WORD * tables.constantOr("frame::interpreter_frame_sender_sp_offset", -1);
        methodSlot = WORD * (tables.constantOr("frame::interpreter_frame_last_sp_offset", -2) - 1);
        callWrapperSlot = WORD * tables.constantOr("frame::entry_frame_call_wrapper_offset", 0);
        int inWrapper = tables.offset("JavaCallWrapper::_anchor");
        anchorStackPointer = inWrapper + tables.offset("JavaFrameAnchor::_last_Java_sp");
        anchorFramePointer = inWrapper + tables.offset("JavaFrameAnchor::_last_Java_fp");
        anchorAddress = inWrapper + tables.offset("JavaFrameAnchor::_last_Java_pc");
    }

    void beginSample() {
        anchor = 0;
    }

    /** See {@link ManagedRuntime#walk}. */
    @Nullable
    StackEnd walk(ManagedFrame start, UnwoundStack stack) {
        frame = start;
        out = stack;
        pc = out.address(out.size() - 1);
        sp = frame.stackPointer();
        fp = frame.register(cpu.arch.framePointer());
        calledJava = false;
        anchor = 0;
        if (!code.cache.holds(pc)) {
            return StackEnd.CORRUPT; // A return to the very end of a heap. Without a step, we would be asked again.
        }
        for (boolean isInterrupted = !out.isReturnAddress(out.size() - 1);
                code.cache.holds(pc);
                isInterrupted = false) {
            leftTheCopy = false;
            Interpreter interpreter = code.interpreterAt(pc);
            StackEnd end =
                    interpreter != null ? leaveInterpreter(interpreter, isInterrupted) : leaveBlob(isInterrupted);
            if (end != null || out.size() >= MOST_FRAMES) {
                return end != null ? end : StackEnd.CHAIN_TOO_SHORT;
            }
            out.add(pc, true, UnwindMethod.RUNTIME);
        }
        frame.moveTo(pc, sp, fp);
        return null;
    }

    /** See {@link ManagedRuntime#resume}. */
    boolean resume(ManagedFrame stuck, UnwoundStack stack) {
        frame = stuck;
        long wrapper = anchor;
        anchor = 0;
        long lastSp = wrapper == 0 ? 0 : word(wrapper + anchorStackPointer);
        if (lastSp <= frame.stackPointer()) {
            return false;
        }
        long lastPc = word(wrapper + anchorAddress);
        lastPc = (lastPc != 0 ? lastPc : word(lastSp - WORD)) & cpu.addressMask;
        if (!code.cache.holds(lastPc)) {
            return false;
        }
        frame.moveTo(lastPc, lastSp, word(wrapper + anchorFramePointer));
        stack.add(lastPc, true, UnwindMethod.INFERRED);
        return true;
    }

    private @Nullable StackEnd leaveInterpreter(Interpreter interpreter, boolean isInterrupted) {
        int offset = interpreter.offsetOf(pc);
        Interpreter.Entry entry = isInterrupted ? interpreter.entryAt(offset) : null;
        Cpu.Exit exit = isInterrupted ? interpreter.exitAt(offset) : null;
        if (exit != null) {
            // The method has returned, and nothing says any more which it was.
            out.describeLast(frames.frame("Interpreter", Execution.STUB));
            long address = exit.returnAddress() < 0 ? word(sp) : frame.register(exit.returnAddress());
            return ended(tryCaller(address, frame.register(exit.senderStackPointer()), fp, true));
        } else if (entry != null && offset < entry.linked()) {
            describe(frame.register(cpu.method), false);
            return ended(tryUnbuiltFrame(frame.register(cpu.senderStackPointer)));
        }
        // The method's slot is filled a few instructions after the frame is linked.
        boolean isBuilding = entry != null && fp + methodSlot < sp;
        if (!isBuilding && !frame.holds(fp + methodSlot)) {
            out.describeLast(frames.frame("Interpreter", Execution.STUB));
            return frame.isPastCopy(fp + methodSlot) ? StackEnd.STACK_COPY_TOO_SHORT : StackEnd.NO_UNWIND_INFO;
        }
        describe(isBuilding ? frame.register(cpu.method) : word(fp + methodSlot), isInterrupted);
        boolean hasSender = entry == null || offset >= entry.linked() + cpu.senderStoredAfter();
        long sender = hasSender ? word(fp + senderSlot) : frame.register(cpu.senderStackPointer);
        return ended(tryCaller(word(fp + WORD), sender, word(fp), true));
    }

    private void describe(long methodAddress, boolean isInterrupted) {
        Methods.Method method = code.methods.at(methodAddress);
        if (method == null) {
            out.describeLast(code.unknownMethod());
            return;
        }
        long bytecode = isInterrupted ? frame.register(cpu.bytecode) : 0;
        for (int slot = NEAREST_BYTECODE_SLOT; slot <= FARTHEST_BYTECODE_SLOT && !method.holds(bytecode); slot++) {
            long at = fp + methodSlot - (long) WORD * slot;
            bytecode = frame.holds(at) ? frame.word(at) : 0;
        }
        if (method.holds(bytecode)) {
            out.describeLast(code.interpretedFrame(method, (int) (bytecode - method.code)));
        } else {
            // A frame that has made a call points into its own method, unless another has taken that one's place.
            boolean isForeign = out.isReturnAddress(out.size() - 1) && calledJava && !method.isNative();
            out.describeLast(isForeign ? code.unknownMethod() : code.interpretedFrame(method, 0));
        }
    }

    private @Nullable StackEnd leaveBlob(boolean isInterrupted) {
        Blob blob = code.cache.at(pc);
        if (blob == null) {
            out.describeLast(code.unknownMethod());
            return StackEnd.RUNTIME_UNREAD;
        }
        if (calledJava && (code.entersContinuation(blob) || code.isReturnBarrier(blob, pc))) {
            out.describeLast(frames.frame("[virtual thread]", Execution.MARKER));
            return blob.compiled != null ? StackEnd.ROOT : StackEnd.CALLERS_PARKED;
        }
        CompiledMethod compiled = blob.compiled;
        if (compiled == null) {
            out.describeLast(code.frameAt(blob, pc));
            return ended(leaveStub(blob, isInterrupted));
        }
        boolean isDeoptimised = compiled.isDeoptHandler(pc);
        long original = isDeoptimised ? word(sp + compiled.originalPcOffset) & cpu.addressMask : pc;
        out.describeLast(code.frameAt(blob, blob.holds(original) ? original : pc));
        boolean isWhole = calledJava || isDeoptimised || (!isInterrupted && compiled.describes(blob.offsetOf(pc)));
        if (isWhole) {
            return ended(tryFrameEndingAt(sp + blob.frameSize, true));
        }
        return ended(tryWay(code.wayOut(blob, pc), true)
                || (!leftTheCopy
                        && (tryFrameEndingAt(sp + blob.frameSize, true) || (isInterrupted && tryNoFrame(true)))));
    }

    private boolean leaveStub(Blob blob, boolean isInterrupted) {
        if (code.isEntryFrame(pc)) {
            anchor = callWrapperSlot == 0 ? 0 : word(fp + callWrapperSlot);
            return tryFrameEndingAt(fp + 2 * WORD, false);
        } else if (!isInterrupted && blob.frameSize > 0 && tryFrameEndingAt(sp + blob.frameSize, false)) {
            return true;
        }
        // These jump on to a method, so no return of theirs shows the way.
        boolean isDispatch = blob.name.contains("adapters") || blob.name.startsWith("vtable");
        if (isInterrupted && isDispatch) {
            return tryNoFrame(false) || tryUnbuiltFrame(frame.register(cpu.senderStackPointer));
        }
        return tryWay(code.wayOut(blob, pc), false)
                || (blob.frameSize > 0 && tryFrameEndingAt(sp + blob.frameSize, false))
                || (isInterrupted && tryNoFrame(false))
                || tryFrameEndingAt(fp + 2 * WORD, false);
    }

    private boolean tryWay(@Nullable WayOut way, boolean isJava) {
        if (way == null) {
            return false;
        }
        boolean isLinked = way.base() != cpu.arch.stackPointer();
        long end = (isLinked ? fp : sp) + way.offset();
        return tryCaller(
                way.keepsLink() ? frame.register(cpu.arch.linkRegister()) : word(end - WORD),
                end,
                way.keepsFramePointer() ? fp : word(isLinked ? fp : end - 2 * WORD),
                isJava);
    }

    private boolean tryFrameEndingAt(long end, boolean isJava) {
        return end > sp && tryCaller(word(end - WORD), end, word(end - 2 * WORD), isJava);
    }

    private boolean tryNoFrame(boolean isJava) {
        return cpu.arch.linkRegister() >= 0
                ? tryCaller(frame.register(cpu.arch.linkRegister()), sp, fp, isJava)
                : tryCaller(word(sp), sp + WORD, fp, isJava);
    }

    /** The return address is taken off the stack while arguments and locals are put under it. */
    private boolean tryUnbuiltFrame(long sender) {
        return (cpu.arch.linkRegister() < 0 && tryCaller(word(sp), sender, fp, true))
                || tryCaller(frame.register(cpu.returnAddress), sender, fp, true);
    }

    /** Moves to a caller, if it can be one. */
    private boolean tryCaller(long signedAddress, long callerSp, long callerFp, boolean isJava) {
        long address = signedAddress & cpu.addressMask;
        boolean isSure = calledJava;
        if (address == 0 || !canReturnTo(address, callerSp, callerFp, isJava, !isSure)) {
            return false;
        }
        pc = address;
        sp = Math.max(sp, callerSp);
        fp = callerFp;
        calledJava = isJava;
        return true;
    }

    /** With {@code looksFurther}, a compiled caller's own frame must end in a return address too. */
    private boolean canReturnTo(long address, long callerSp, long callerFp, boolean isJava, boolean looksFurther) {
        if (!code.cache.holds(address)) {
            return !isJava && callerSp >= sp && frame.isNativeReturn(address);
        } else if (code.isEntryFrame(address) || code.interpreterAt(address) != null) {
            return callerFp > sp
                    && (callerFp > fp || looksFurther || code.interpreterAt(pc) == null)
                    && (frame.holds(callerFp) || frame.isPastCopy(callerFp));
        }
        Blob blob = code.cache.at(address);
        if (callerSp < sp) {
            return false;
        } else if (blob == null) {
            return !looksFurther; // Its code has been freed, which the next step reports.
        }
        CompiledMethod compiled = blob.compiled;
        if (compiled == null || !compiled.hasScopes()) {
            return code.followsCall(blob, address) || (isJava && code.isReturnBarrier(blob, address));
        } else if (!compiled.describes(blob.offsetOf(address)) && !compiled.isDeoptHandler(address)) {
            return !isJava && code.followsCall(blob, address);
        }
        long next = callerSp + blob.frameSize - WORD;
        return !looksFurther || !isJava || !frame.holds(next) || code.cache.holds(frame.word(next) & cpu.addressMask);
    }

    private @Nullable StackEnd ended(boolean foundCaller) {
        return foundCaller ? null : leftTheCopy ? StackEnd.STACK_COPY_TOO_SHORT : StackEnd.NO_UNWIND_INFO;
    }

    /** 0 outside the copy. */
    private long word(long address) {
        if (frame.holds(address)) {
            return frame.word(address);
        }
        leftTheCopy |= frame.isPastCopy(address);
        return 0;
    }
}
