package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Execution;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.recording.perfdata.RuntimeNotes;
import dev.pugmark.recording.records.Misc;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The methods that the recorder read from one process's runtime, as an image. An offset in it stands for a method, a
 * line and a way of running, and so is the same wherever that was compiled or inlined. Thread-safe.
 */
public final class RuntimeCode {
    private static final int METHOD_SHIFT = 24;
    private static final int EXECUTION_SHIFT = 16;
    private static final int UNCONFIRMED = 1 << 23;
    private static final int LINE_MASK = 0xffff;
    private static final int MOST_EXPANDED = 4 << 20;
    private static final Location[] NONE = {};

    /** Our recorder writes no chain near as long. */
    private static final int DEEPEST_INLINING = 1024;

    private final RuntimeNotes notes;
    private final Image image;
    private final Int2ObjectOpenHashMap<Location[]> expanded = new Int2ObjectOpenHashMap<>();
    private long expandedFrames;

    RuntimeCode(Images images, RuntimeNotes notes, int pid) {
        this.notes = notes;
        String name = "[JIT] tid " + pid;
        image = new Image(images, Image.Kind.GENERATED, Misc.USER, name, name, null, MethodNames::new);
    }

    /** A frame, then those that it was inlined into; none if the recording lacks its note. Not to be changed. */
    public synchronized Location[] locate(int number) {
        Location[] known = expanded.get(number);
        if (known == null) {
            List<Location> found = new ArrayList<>();
            for (RuntimeNotes.Frame frame = notes.frame(number); frame != null; frame = notes.frame(frame.outer())) {
                if (found.size() == DEEPEST_INLINING) {
                    throw new PugmarkException("the recording is damaged: its notes have frame " + number
                            + " of a runtime inlined more than " + DEEPEST_INLINING + " deep. Record again");
                }
                found.add(image.locate((long) frame.method() << METHOD_SHIFT
                        | (frame.isConfirmed() ? 0 : UNCONFIRMED)
                        | frame.execution().code() << EXECUTION_SHIFT
                        | frame.line()));
            }
            if (found.isEmpty()) {
                return NONE;
            }
            known = found.toArray(NONE);
            expandedFrames += known.length;
            if (expandedFrames > MOST_EXPANDED) {
                expanded.clear();
                expandedFrames = known.length;
            }
            expanded.put(number, known);
        }
        return known;
    }

    private final class MethodNames implements Names {
        private final Map<Long, Symbol> symbols = new ConcurrentHashMap<>();

        @Override
        public @Nullable Symbol symbolAt(long address) {
            RuntimeNotes.Method method = methodAt(address);
            return method == null
                    ? null
                    : symbols.computeIfAbsent(
                            address >>> METHOD_SHIFT << METHOD_SHIFT,
                            start -> new Symbol(start, 1 << METHOD_SHIFT, true, method.name()));
        }

        @Override
        public Finding whyUnnamed() {
            return Names.because(
                    "the JVM had unloaded classes, freed code or ended before the recorder could read which methods these were");
        }

        @Override
        public List<SourcePosition> sourceAt(long address) {
            RuntimeNotes.Method method = methodAt(address);
            return method == null || method.file().isEmpty()
                    ? List.of()
                    : List.of(new SourcePosition(method.name(), method.file(), (int) address & LINE_MASK));
        }

        @Override
        public Execution executionAt(long address) {
            return Execution.forCode(((int) address & (UNCONFIRMED - 1)) >> EXECUTION_SHIFT);
        }

        @Override
        public boolean isConfirmedAt(long address) {
            return (address & UNCONFIRMED) == 0;
        }

        private RuntimeNotes.@Nullable Method methodAt(long address) {
            return notes.method((int) (address >>> METHOD_SHIFT));
        }
    }
}
