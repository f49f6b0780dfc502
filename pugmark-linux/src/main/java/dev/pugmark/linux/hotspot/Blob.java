package dev.pugmark.linux.hotspot;

import dev.pugmark.stack.code.WayOut;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import org.jspecify.annotations.Nullable;

/** One piece of the code cache: a compiled method, or some of the JVM's own code. */
final class Blob extends Freshness.Reading {
    /** What is known of one address in it; filled in on demand. */
    static final class Spot {
        int frame;
        boolean hasWayOut;

        @Nullable
        WayOut wayOut;

        @Nullable
        Boolean followsCall;
    }

    final long start;
    final long end;
    final long code;
    final int frameSize;
    /** Together with its place, this tells it from any other blob. */
    final long identity;

    final String name;
    /** Null unless it is a method. */
    final @Nullable CompiledMethod compiled;

    private final Int2ObjectOpenHashMap<Spot> spots = new Int2ObjectOpenHashMap<>(4);

    Blob(
            long start,
            long end,
            long code,
            int frameSize,
            long identity,
            String name,
            @Nullable CompiledMethod compiled) {
        this.start = start;
        this.end = end;
        this.code = code;
        this.frameSize = frameSize;
        this.identity = identity;
        this.name = name;
        this.compiled = compiled;
    }

    boolean holds(long address) {
        return address >= start && address < end;
    }

    /** About how much of our own memory it takes. */
    int keptBytes() {
        return 512 + (compiled == null ? 0 : compiled.tableBytes());
    }

    int offsetOf(long address) {
        return (int) (address - code);
    }

    Spot spotAt(long address) {
        Spot spot = spots.get(offsetOf(address));
        if (spot == null) {
            spot = new Spot();
            spots.put(offsetOf(address), spot);
        }
        return spot;
    }
}
