package dev.pugmark.analysis.annotate;

import dev.pugmark.analysis.disassembly.Instruction;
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
        int low = 0;
        for (int high = instructions.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            Instruction instruction = instructions.get(middle);
            if (Long.compareUnsigned(address, instruction.address()) < 0) {
                high = middle;
            } else if (Long.compareUnsigned(address - instruction.address(), instruction.length()) >= 0) {
                low = middle + 1;
            } else {
                return middle;
            }
        }
        return -1;
    }
}
