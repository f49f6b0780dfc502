package dev.pugmark.sql;

import dev.pugmark.trace.calls.Call;
import dev.pugmark.trace.calls.FrameChange;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;

/** Holds back each call that ends in a jump, until the function that took its place returns. */
final class JumpChains {
    static final long UNKNOWN = -1;

    /** An interpreter can go from function to function by jumps for as long as it runs. */
    private static final int LONGEST = 1 << 12;

    private final ObjLongConsumer<Call> sink;

    /** By stack and depth. */
    private final Long2ObjectOpenHashMap<List<Call>> waiting = new Long2ObjectOpenHashMap<>();

    /** The sink gets each call with the time from its start to that return, if the trace shows all of it. */
    JumpChains(ObjLongConsumer<Call> sink) {
        this.sink = sink;
    }

    void add(Call call) {
        long key = (long) call.thread << 32 | call.depth;
        if (call.exit == FrameChange.TAIL) {
            List<Call> chain = waiting.computeIfAbsent(key, _ -> new ArrayList<>());
            if (chain.size() == LONGEST || !call.isComplete()) {
                release(chain, UNKNOWN);
            }
            chain.add(call.copy());
            return;
        }
        long end = call.isComplete() ? call.end : UNKNOWN;
        List<Call> chain = waiting.remove(key);
        if (chain != null) {
            release(chain, end);
        }
        pass(call, end);
    }

    private void release(List<Call> chain, long end) {
        chain.forEach(call -> pass(call, end));
        chain.clear();
    }

    private void pass(Call call, long end) {
        sink.accept(call, end == UNKNOWN || !call.isComplete() ? UNKNOWN : end - call.start);
    }
}
