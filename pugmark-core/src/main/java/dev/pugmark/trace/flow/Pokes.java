package dev.pugmark.trace.flow;

import dev.pugmark.base.bytes.Bytes;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Changes to code while it is traced. A moment is any number that grows, such as a time or a place in a trace. All are added before
 * the first question; after that it is safe for use by many threads.
 */
public final class Pokes {
    private record Poke(long moment, long address, Bytes before, Bytes after) {
        long end() {
            return address + Math.max(before.length(), after.length());
        }
    }

    /** Pokes that lie so close that an instruction can touch two of them. They are in the order of their moments. */
    private record Spot(long start, long end, List<Poke> pokes) {}

    private record Version(Code under, long start, int applied) {}

    private final List<Poke> pokes = new ArrayList<>();
    private final TreeSet<Long> moments = new TreeSet<>();
    private final TreeMap<Long, Spot> spots = new TreeMap<>();
    private final Map<Version, Code> versions = new HashMap<>();

    /** {@code before} is empty for code that is made here, and {@code after} for code that is freed. Addresses are the kernel's. */
    public void add(long moment, long address, Bytes before, Bytes after) {
        Poke poke = new Poke(moment, address, before, after);
        if (address < 0 && address - Code.MAX_OVERHANG < 0 && poke.end() < 0 && poke.end() > address) {
            pokes.add(poke);
            moments.add(moment);
        }
    }

    /** The first moment after this one at which anything changes. */
    public long nextChange(long moment) {
        Long next = moments.higher(moment);
        return next == null ? Long.MAX_VALUE : next;
    }

    public boolean isEmpty() {
        return pokes.isEmpty();
    }

    /** The first address of each change. */
    public long[] addresses() {
        return pokes.stream().mapToLong(Poke::address).distinct().toArray();
    }

    /** The part of {@code code} around an address, as it was at a moment. */
    public Code over(Code code, long address, long moment) {
        return pokes.isEmpty() || address >= 0 ? code : versionOf(code, address, moment);
    }

    private synchronized Code versionOf(Code code, long address, long moment) {
        if (spots.isEmpty()) {
            findSpots();
        }
        Map.Entry<Long, Spot> before = spots.floorEntry(address);
        if (before != null && address < before.getValue().end()) {
            Spot spot = before.getValue();
            int applied = (int) spot.pokes().stream()
                    .filter(poke -> poke.moment() <= moment)
                    .count();
            return versions.computeIfAbsent(
                    new Version(code, spot.start(), applied), _ -> rewrite(code, spot, applied, address));
        }
        Long next = spots.higherKey(address);
        long start = before == null
                ? code.start()
                : Math.max(code.start(), before.getValue().end());
        long size = Code.minUnsigned(code.start() + code.size() - start, (next == null ? -1 : next) - start);
        return versions.computeIfAbsent(new Version(code, start, -1), _ -> code.part(start, size));
    }

    private void findSpots() {
        List<Poke> byAddress = new ArrayList<>(pokes);
        byAddress.sort(Comparator.comparingLong(Poke::address));
        Spot last = null;
        for (Poke poke : byAddress) {
            long start = poke.address() - Code.MAX_OVERHANG;
            last = last == null || start >= last.end()
                    ? new Spot(start, poke.end(), new ArrayList<>())
                    : new Spot(last.start(), Math.max(last.end(), poke.end()), last.pokes());
            last.pokes().add(poke);
            spots.put(last.start(), last);
        }
        spots.values().forEach(spot -> spot.pokes().sort(Comparator.comparingLong(Poke::moment)));
    }

    /** The copy under the pokes may be from any moment, so they are all undone first. */
    private static Code rewrite(Code code, Spot spot, int applied, long address) {
        boolean isThere = code.whyMissing().isEmpty();
        long start = isThere ? Math.max(spot.start(), code.start()) : spot.start() + Code.MAX_OVERHANG;
        if (address < start) {
            return code.part(address, 1);
        }
        long size =
                isThere ? Code.minUnsigned(spot.end() - start, code.start() + code.size() - start) : spot.end() - start;
        byte[] text = isThere
                ? code.bytes()
                        .toArray(
                                start - code.start(),
                                Math.min(size + Code.MAX_OVERHANG, code.bytes().length() - (start - code.start())))
                : new byte[(int) size];
        for (Poke poke : spot.pokes().reversed()) {
            write(text, poke.address() - start, poke.before().length() > 0 ? poke.before() : poke.after());
        }
        for (Poke poke : spot.pokes().subList(0, applied)) {
            write(text, poke.address() - start, poke.after());
        }
        return code.withBytes(
                start,
                size,
                Bytes.copyOf(
                        text, ByteOrder.LITTLE_ENDIAN, isThere ? code.bytes().origin() : "a TEXT_POKE record"));
    }

    private static void write(byte[] text, long at, Bytes bytes) {
        for (int i = Math.clamp(-at, 0, bytes.length()); i < bytes.length() && at + i < text.length; i++) {
            text[(int) at + i] = bytes.i8(i);
        }
    }
}
