package dev.pugmark.analysis.annotate;

import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.machine.image.Location;
import java.util.List;

/**
 * A function's instructions.
 *
 * @param whyEmpty why there are none, and what to do; empty if there are some
 */
public record Listing(FunctionCode function, List<Instruction> instructions, String whyEmpty) {
    /** For its source position and inlined functions. */
    public Location locationOf(Instruction instruction) {
        return function.image()
                .locate(function.offset()
                        + instruction.address()
                        - instructions.getFirst().address());
    }

    /** The number of the instruction that covers a location, or -1. */
    public int indexOf(Location location) {
        return instructions.isEmpty() || !function.contains(location)
                ? -1
                : indexOf(instructions.getFirst().address() + location.offset() - function.offset());
    }

    /** The number of the instruction that covers an address, or -1. */
    public int indexOf(long address) {
        int index = Bisection.last(
                instructions.size(),
                i -> Long.compareUnsigned(instructions.get(i).address(), address) <= 0);
        Instruction found = index < 0 ? null : instructions.get(index);
        return found != null && Long.compareUnsigned(address - found.address(), found.length()) < 0 ? index : -1;
    }
}
