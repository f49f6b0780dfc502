package dev.pugmark.trace.flow;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Location;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Instructions that run one after the other; only the last can branch. Shared by all threads: the fields that are not
 * final are caches, and a race on them only repeats work.
 */
public final class Block {
    public final Code code;
    public final BlockReader reader;
    public final long start;
    /** The address of the last instruction. */
    public final long last;
    /** The address after the last instruction. */
    public final long end;
    /** Of a direct branch. */
    public final long target;

    public final int count;
    public final BranchKind kind;
    public final Effect effect;

    /** Whatever the one consumer of a flow wants to keep about this block, such as its text. */
    public @Nullable Object memo;

    /** What the block means for call stacks, which keep it here. */
    public @Nullable Object meaning;

    private final byte[] lengths;
    private @Nullable Block taken;
    private @Nullable Block following;
    private @Nullable Block @Nullable [] prefixes;
    private @Nullable Location firstLocation;
    private @Nullable Location lastLocation;

    /** What the last instruction does that its kind of branch does not say. */
    public enum Effect {
        NONE,
        SYSTEM_CALL,
        SYSTEM_RETURN,
        SOFTWARE_INTERRUPT,
        INTERRUPT_RETURN,
        ENTER_GUEST,
        SWITCH_PAGE_TABLES,
        WRITE_TO_TRACE,
        /** A direct call from A32 to T32 code, or back. */
        SWITCH_INSTRUCTION_SET,
        INSTRUCTION_BARRIER,
        WAIT,
        START_TRANSACTION
    }

    Block(Code code, BlockReader reader, long start, byte[] lengths, BranchKind kind, Effect effect, long target) {
        this.code = code;
        this.reader = reader;
        this.start = start;
        this.lengths = lengths;
        this.kind = kind;
        this.effect = effect;
        this.target = target;
        count = lengths.length;
        long address = start;
        for (byte length : lengths) {
            address += length;
        }
        end = address;
        last = address - lengths[count - 1];
    }

    public int length(int instruction) {
        return lengths[instruction];
    }

    public long address(int instruction) {
        long address = start;
        for (int i = 0; i < instruction; i++) {
            address += lengths[i];
        }
        return address;
    }

    /** The number of the instruction that starts at an address, or -1. */
    public int indexOf(long address) {
        if (Long.compareUnsigned(address - start, end - start) >= 0) {
            return -1;
        }
        long at = start;
        for (int i = 0; i < count; at += lengths[i++]) {
            if (at == address) {
                return i;
            }
        }
        return -1;
    }

    /** False for a call of the next instruction, which is a way to read the instruction pointer. */
    public boolean isNearCall() {
        return kind == BranchKind.INDIRECT_CALL || (kind == BranchKind.CALL && target != end);
    }

    /** The block at {@link #target}; null if that is not in the same {@link Code}. */
    public @Nullable Block taken() {
        Block known = taken;
        if (known == null) {
            known = code.blockAt(target, effect == Effect.SWITCH_INSTRUCTION_SET ? reader.interworking() : reader);
            taken = known;
        }
        return known;
    }

    /** The block at {@link #end}; null if that is not in the same {@link Code}. */
    public @Nullable Block following() {
        Block known = following;
        if (known == null) {
            known = code.blockAt(end, reader);
            following = known;
        }
        return known;
    }

    /** The first instructions alone, as they run before an interrupt. */
    public Block prefix(int instructions) {
        @Nullable Block[] known = prefixes;
        if (known == null) {
            known = new Block[count];
            prefixes = known;
        }
        Block prefix = known[instructions];
        if (prefix == null) {
            prefix = new Block(
                    code, reader, start, Arrays.copyOf(lengths, instructions), BranchKind.NONE, Effect.NONE, 0);
            known[instructions] = prefix;
        }
        return prefix;
    }

    public Location locate(long address) {
        return address == last ? lastLocation() : address == start ? firstLocation() : code.locate(address);
    }

    public Location firstLocation() {
        Location known = firstLocation;
        if (known == null) {
            known = code.locate(start);
            firstLocation = known;
        }
        return known;
    }

    public Location lastLocation() {
        Location known = lastLocation;
        if (known == null) {
            known = code.locate(last);
            lastLocation = known;
        }
        return known;
    }

    /** The machine code of the instruction at an address. */
    public byte[] bytesAt(long address, int length) {
        return code.bytes().toArray(address - code.start(), length);
    }
}
