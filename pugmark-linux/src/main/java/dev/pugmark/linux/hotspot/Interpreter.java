package dev.pugmark.linux.hotspot;

import dev.pugmark.linux.runtime.ProcessMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The interpreter's code, and the stretches of it in which a frame is not whole. */
final class Interpreter {
    private static final int LARGEST = 4 << 20;
    private static final int MOST_STRETCHES = 1 << 12;

    /** A method's entry, as offsets. Before {@code linked} the frame pointer is still the caller's. */
    record Entry(int from, int linked, int to) {}

    private final long start;
    private final int size;
    private final List<Entry> entries = new ArrayList<>();
    private final List<Cpu.Exit> exits;

    /** Call it once its code has run: until then it may be half written. */
    Interpreter(ProcessMemory memory, VmTables tables, Cpu cpu) {
        long queue = tables.pointer("AbstractInterpreter::_code");
        start = memory.word(queue + tables.offset("StubQueue::_stub_buffer"));
        size = Math.clamp(memory.i32(queue + tables.offset("StubQueue::_queue_end")), 0, LARGEST);
        ByteBuffer code = ByteBuffer.wrap(memory.bytes(start, size)).order(ByteOrder.nativeOrder());
        int sizeField = tables.offsetInside("InterpreterCodelet", "_size", Integer.BYTES);
        int descriptionField = tables.offsetInside("InterpreterCodelet", "_description", Long.BYTES);
        int headerSize = tables.size("InterpreterCodelet");
        for (int at = 0, next; at + headerSize <= size; at = next) {
            next = at + Math.clamp(code.getInt(at + sizeField), headerSize, size - at);
            long description = code.getLong(at + descriptionField);
            if (description != 0 && memory.text(description).startsWith("method entry point")) {
                entries.add(new Entry(at, cpu.frameLinkedAt(code, at + headerSize, next), next));
            }
        }
        exits = cpu.exits(code);
        if (entries.size() + exits.size() > MOST_STRETCHES) {
            throw new VmTables.UnknownLayout("the code of its interpreter");
        }
    }

    boolean holds(long address) {
        return address >= start && address < start + size;
    }

    int offsetOf(long address) {
        return (int) (address - start);
    }

    @Nullable
    Entry entryAt(int offset) {
        for (int i = 0; i < entries.size(); i++) {
            if (offset >= entries.get(i).from && offset < entries.get(i).to) {
                return entries.get(i);
            }
        }
        return null;
    }

    Cpu.@Nullable Exit exitAt(int offset) {
        for (int i = 0; i < exits.size(); i++) {
            if (offset >= exits.get(i).from() && offset < exits.get(i).to()) {
                return exits.get(i);
            }
        }
        return null;
    }
}
