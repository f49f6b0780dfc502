package dev.pugmark.linux.hotspot;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.text.Execution;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.ProcessMemory;
import dev.pugmark.stack.code.WayOut;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** What one JVM's generated code is at each address: its name, and the way to its caller. */
final class JavaCode {
    /** How much code on each side of an instruction is followed to find its caller. */
    private static final int WINDOW = 16 << 10;

    final Cpu cpu;
    final CodeCache cache;
    final Methods methods;
    final Freshness freshness;

    private final ProcessMemory memory;
    private final VmTables tables;
    private final FrameTable frames;
    private final ByteBuffer window = ByteBuffer.allocateDirect(2 * WINDOW);
    private @Nullable Interpreter interpreter;
    private long callStubReturn;

    JavaCode(ProcessMemory memory, VmTables tables, FrameTable frames, Architecture arch) {
        this.memory = memory;
        this.tables = tables;
        this.frames = frames;
        cpu = Cpu.of(arch, tables.majorVersion());
        freshness = new Freshness(memory, tables);
        methods = new Methods(memory, tables, frames, freshness);
        cache = new CodeCache(memory, tables, freshness);
        callStubReturn = tables.pointer("StubRoutines::_call_stub_return_address");
    }

    /** The interpreter, if the address is in it. */
    @Nullable
    Interpreter interpreterAt(long address) {
        if (interpreter == null) {
            Blob blob = cache.at(address);
            if (blob != null && blob.name.equals("Interpreter")) {
                loadInterpreter();
            }
        }
        return interpreter != null && interpreter.holds(address) ? interpreter : null;
    }

    /** Call it once Java code has run. */
    void loadInterpreter() {
        interpreter = new Interpreter(memory, tables, cpu);
        callStubReturn = tables.pointer("StubRoutines::_call_stub_return_address");
        freshness.findCounters();
    }

    /** Whether a call from the JVM into Java returns here. */
    boolean isEntryFrame(long address) {
        return address == callStubReturn;
    }

    /** A virtual thread's last frame on the stack returns to a stub that fetches the next ones from the heap. */
    boolean isReturnBarrier(Blob blob, long address) {
        return blob.compiled == null && blob.name.contains("continuation") && !followsCall(blob, address);
    }

    /** Whether this is the method from which a carrier enters a virtual thread. */
    boolean entersContinuation(Blob blob) {
        Methods.Method method =
                blob.compiled == null || blob.compiled.hasScopes() ? null : methods.at(blob.compiled.method);
        return method != null && method.entersContinuation;
    }

    boolean followsCall(Blob blob, long address) {
        Blob.Spot spot = blob.spotAt(address);
        if (spot.followsCall == null) {
            spot.followsCall = cpu.endsWithCall(memory.word(address - Long.BYTES));
        }
        return spot.followsCall;
    }

    /** For an address at which the frame may not have its usual size. */
    @Nullable
    WayOut wayOut(Blob blob, long address) {
        Blob.Spot spot = blob.spotAt(address);
        if (!spot.hasWayOut) {
            long from = Math.max(blob.code, address - WINDOW);
            memory.readInto(from, window.clear().limit(Math.clamp(blob.end - from, 0, window.capacity())));
            if (window.position() <= address - from) {
                return null;
            }
            Bytes code = Bytes.of(window.flip().slice(), ByteOrder.nativeOrder(), "generated code", from);
            CompiledMethod compiled = blob.compiled;
            spot.wayOut = compiled == null
                    ? WayOut.toReturn(cpu.arch, code, (int) (address - from))
                    : WayOut.toRest(
                            cpu.arch,
                            code,
                            (int) (address - from),
                            blob.frameSize,
                            at -> !compiled.hasScopes() || compiled.describes(blob.offsetOf(from + at)),
                            at -> !blob.holds(from + at));
            spot.hasWayOut = true;
        }
        return spot.wayOut;
    }

    /** The number of the frame at an address of a blob. */
    int frameAt(Blob blob, long address) {
        Blob.Spot spot = blob.spotAt(address);
        CompiledMethod compiled = blob.compiled;
        if (compiled == null) {
            if (spot.frame == 0) {
                spot.frame = frames.frame(isEntryFrame(address) ? "call_stub" : blob.name, Execution.STUB);
            }
            return spot.frame;
        }
        try {
            if (spot.frame == 0) {
                int frame = compiled.frameAt(blob.offsetOf(address), methods, frames);
                frame = frame != 0 ? frame : wholeMethod(compiled);
                // The scopes were read just now, and must have been this blob's.
                spot.frame = cache.isStillThere(blob) ? frame : 0;
            }
            return judged(spot.frame, freshness.judge(blob, true));
        } catch (ProcessMemory.Unreadable e) {
            boolean isSuspect = !memory.hasEnded() || freshness.judge(blob, true) == Freshness.Verdict.SUSPECT;
            return isSuspect ? unknownMethod() : frames.unconfirmed(orUnknown(wholeMethod(compiled)));
        }
    }

    int interpretedFrame(Methods.Method method, int bytecodeIndex) {
        int frame = method.interpretedFrames.get(bytecodeIndex);
        if (frame == 0) {
            Execution execution = method.isNative() ? Execution.NATIVE : Execution.INTERPRETED;
            frame = frames.frame(method.number, method.lineAt(bytecodeIndex), execution, 0);
            method.interpretedFrames.put(bytecodeIndex, frame);
        }
        return judged(frame, freshness.judge(method, false));
    }

    /** A frame of Java whose method cannot be known. */
    int unknownMethod() {
        return frames.unnamed();
    }

    private int wholeMethod(CompiledMethod compiled) {
        Methods.Method method = methods.trustedAt(compiled.method);
        return method == null
                ? 0
                : frames.frame(method.number, 0, method.isNative() ? Execution.NATIVE : Execution.COMPILED, 0);
    }

    private int orUnknown(int frame) {
        return frame != 0 ? frame : unknownMethod();
    }

    private int judged(int frame, Freshness.Verdict verdict) {
        if (frame == 0 || verdict == Freshness.Verdict.SUSPECT) {
            return unknownMethod();
        }
        return verdict == Freshness.Verdict.CONFIRMED ? frame : frames.unconfirmed(frame);
    }
}
