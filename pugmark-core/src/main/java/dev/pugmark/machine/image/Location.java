package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Execution;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A place in an image's code, which is the same in every process. Its debug information is read once, on demand. */
public final class Location {
    private final int id;
    private final Image image;
    private final long offset;
    private final long address;
    private final @Nullable Symbol symbol;
    // The lists are immutable, so a race on these only repeats the work.
    private @Nullable List<String> inlined;
    private @Nullable List<SourcePosition> source;
    private volatile boolean inliningFailed;

    Location(int id, Image image, long offset, long address, @Nullable Symbol symbol) {
        this.id = id;
        this.image = image;
        this.offset = offset;
        this.address = address;
        this.symbol = symbol;
    }

    /** Small, and unique in a pass. It depends on the timing of threads, so it must never decide an order. */
    public int id() {
        return id;
    }

    public Image image() {
        return image;
    }

    /** The offset in the file; for kernels and where there is no file, the address itself. */
    public long offset() {
        return offset;
    }

    /** The address that symbols and debug information use; -1 if there is none. */
    public long address() {
        return address;
    }

    public @Nullable Symbol symbol() {
        return symbol;
    }

    /** For code without a name: the link-time start of its function, from the unwind table; -1 if that has none. */
    public long functionStart() {
        Binary code = address == -1 ? null : image.names().code();
        try {
            return code == null ? -1 : code.functionStartOf(address);
        } catch (DamagedInputException e) {
            return -1; // The unwinder reports a damaged table.
        }
    }

    public long offsetInSymbol() {
        return symbol == null || execution() != null ? 0 : address - symbol.start();
    }

    /** How a managed runtime's method ran here; null for other code. */
    public @Nullable Execution execution() {
        return image.kind() == Image.Kind.GENERATED ? image.names().executionAt(address) : null;
    }

    /** False if the runtime was read too late to be sure that this is what ran. */
    public boolean isConfirmed() {
        return image.kind() != Image.Kind.GENERATED || image.names().isConfirmedAt(address);
    }

    /** The demangled names of the functions inlined here, innermost first. */
    public List<String> inlined() {
        List<String> known = inlined;
        if (known == null) {
            List<String> names = new ArrayList<>();
            List<String> found = lookUp(Names::inlinedAt);
            inliningFailed = found == null;
            for (String mangled : found == null ? List.<String>of() : found) {
                names.add(Symbol.readable(mangled));
            }
            known = List.copyOf(names);
            inlined = known;
        }
        return known;
    }

    /** The position inside {@code inlined().get(depth)}; the depth after the last is the real function. */
    public @Nullable SourcePosition source(int depth) {
        List<SourcePosition> known = source;
        if (known == null) {
            known = List.copyOf(Objects.requireNonNullElse(lookUp(Names::sourceAt), List.of()));
            source = known;
        }
        return depth < known.size() && known.get(depth).file() != null ? known.get(depth) : null;
    }

    /** Whether damaged debug information kept {@link #inlined} from giving its answer. */
    public boolean inliningFailed() {
        return inliningFailed;
    }

    private <T> @Nullable List<T> lookUp(BiFunction<Names, Long, List<T>> question) {
        try {
            return address == -1 ? List.of() : question.apply(image.names(), address);
        } catch (PugmarkException e) {
            image.report(FindingKind.DAMAGED_FILE
                    .about(image.path(), e.getMessage())
                    .consequence("; frames there keep their symbols, but have no lines or inlining"));
            return null;
        }
    }
}
