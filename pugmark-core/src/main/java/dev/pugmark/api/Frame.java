package dev.pugmark.api;

import dev.pugmark.base.text.Execution;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.stack.frame.Frame.Code;
import java.util.Optional;
import java.util.OptionalInt;

/** One function on a sample's stack. Its names are text from the recording or its binaries: escape them to show them. */
public final class Frame {
    private final long address;
    private final Code place;

    Frame(long address, Code place) {
        this.address = address;
        this.place = place;
    }

    /**
     * {@return the instruction pointer, or for a caller the return address} An inlined frame shares that of its host.
     */
    public long address() {
        return address;
    }

    /** {@return the demangled name of the function} If it is empty, {@link Recording#remarks} says why. */
    public Optional<String> function() {
        return Optional.ofNullable(place.function());
    }

    /**
     * {@return the recorded path of the binary, or a name in brackets such as {@code [kernel.kallsyms]} or {@code
     * [unknown]}}
     */
    public String binary() {
        return place.location().image().path();
    }

    /** {@return whether the compiler inlined this function into the next frame} */
    public boolean isInlined() {
        return place.ranInlined();
    }

    /** {@return whether this is a Java method that the interpreter ran} */
    public boolean isInterpreted() {
        return place.location().execution() == Execution.INTERPRETED;
    }

    /** {@return false for a Java method that the recorder read too late to be sure of} */
    public boolean isConfirmed() {
        return place.location().isConfirmed();
    }

    /** {@return the source file, if there is debug information} It is read on the first call. */
    public Optional<String> file() {
        return Optional.ofNullable(place.source()).map(SourcePosition::file);
    }

    /** {@return the line in {@link #file}: for a caller, that of the call} */
    public OptionalInt line() {
        SourcePosition source = place.source();
        return source == null || source.line() == 0 ? OptionalInt.empty() : OptionalInt.of(source.line());
    }

    /** The function, or the binary's name in brackets if it has none. */
    @Override
    public String toString() {
        return place.displayName();
    }
}
