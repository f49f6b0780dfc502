package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.recording.records.Misc;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One binary, kernel, module or heap of generated code, however many processes map it. Thread-safe. */
public final class Image {
    /** What sort of code it holds. */
    public enum Kind {
        USER,
        KERNEL,
        /** Made at run time by a process. */
        GENERATED,

        /** The stand-in for addresses that no mapping covers. */
        UNKNOWN
    }

    private final Images owner;
    private final Kind kind;
    private final int mode;
    private final String path;
    private final String shortName;
    private final boolean isPython;
    private final @Nullable BuildId buildId;
    private final Lazy<Names> names;
    private final Set<String> tracedAs = new CopyOnWriteArraySet<>();
    private volatile LongFunction<@Nullable String> assumptions = _ -> null;
    private final Long2ObjectOpenHashMap<Location> locations = new Long2ObjectOpenHashMap<>();
    private final Map<List<Object>, Location> reused = new ConcurrentHashMap<>();

    Image(
            Images owner,
            Kind kind,
            int mode,
            String path,
            String shortName,
            @Nullable BuildId buildId,
            Supplier<Names> finder) {
        this.owner = owner;
        this.kind = kind;
        this.mode = mode;
        this.path = path;
        this.shortName = shortName;
        isPython = shortName.startsWith("python") || shortName.startsWith("libpython");
        this.buildId = buildId;
        this.names = Lazy.kept(() -> {
            try {
                return finder.get();
            } catch (DamagedInputException e) {
                return Names.OfTable.none(e.getMessage() + ". Give a whole copy with --symfs DIR");
            }
        });
    }

    /** The pass that it belongs to. */
    public Images owner() {
        return owner;
    }

    public Kind kind() {
        return kind;
    }

    /** Whether it has the name of CPython's program or library. */
    public boolean isPython() {
        return isPython;
    }

    /** The {@link Misc} mode in which its code runs. */
    public int mode() {
        return mode;
    }

    /** As {@code script} prints it. */
    public String path() {
        return path;
    }

    /** As {@code report} prints it. */
    public String shortName() {
        return shortName;
    }

    public @Nullable BuildId buildId() {
        return buildId;
    }

    /** Finds and opens the file on the first call. */
    public Names names() {
        return names.get();
    }

    /** The one {@link Location} for an offset. */
    public Location locate(long offset) {
        Names known = names();
        synchronized (locations) {
            Location location = locations.get(offset);
            if (location == null) {
                long address = known.addressOf(offset);
                location = new Location(
                        owner.nextLocationId(), this, offset, address, address == -1 ? null : known.symbolAt(address));
                locations.put(offset, location);
            }
            return location;
        }
    }

    /** The one {@link Location} for an offset of generated code while it belongs to one of several functions. */
    Location locateIn(Symbol function, long offset) {
        return reused.computeIfAbsent(
                List.of(offset, function.start(), function.rawName()),
                _ -> new Location(owner.nextLocationId(), this, offset, offset, function));
    }

    /**
     * The call before an address in a chain that the kernel recorded. Such a chain also holds interrupted instructions
     * and signal trampolines, unmarked. One of those at the start of a function must not get the name of what lies
     * before it, unless that is a function which really ends there, in a call that never returns.
     */
    public Location locateCall(long returnOffset) {
        Location before = locate(returnOffset - 1);
        Symbol symbol = before.symbol();
        if (symbol != null && (symbol.isSized() || before.offsetInSymbol() + 1 < symbol.size())) {
            return before;
        }
        Location at = locate(returnOffset);
        return symbol == null || at.symbol() != null ? at : before;
    }

    /** The instruction sets in which a trace has run its code. For a dump, nothing else tells. */
    public Set<String> tracedAs() {
        return tracedAs;
    }

    /** Says, for an offset, what guess the instruction there rests on. */
    public void markAssumed(LongFunction<@Nullable String> guesses) {
        assumptions = guesses;
    }

    /** Null where the code is certain. */
    public @Nullable String assumptionAt(long offset) {
        return assumptions.apply(offset);
    }

    void report(Finding finding) {
        owner.findings().add(finding);
    }
}
