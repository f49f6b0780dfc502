package dev.pugmark.trace.calls;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.X86Blocks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an address means for calls, with the block that starts there if it is known. Worked out once for each block. */
@SuppressWarnings("ReferenceEquality") // A function is one object.
final class Place {
    /** The functions of Linux that change whose stack is in use. */
    enum Role {
        NONE,
        /** It returns on the stack of another task. */
        SWITCHES_TASKS,
        STARTS_TASK,
        ENDS_TASK,
        LEAVES_PROGRAM,
        IDLES
    }

    private static final Map<String, Role> ROLES = Map.of(
            "__switch_to_asm", Role.SWITCHES_TASKS,
            "cpu_switch_to", Role.SWITCHES_TASKS,
            "ret_from_fork", Role.STARTS_TASK,
            "ret_from_fork_asm", Role.STARTS_TASK,
            "do_task_dead", Role.ENDS_TASK,
            "begin_new_exec", Role.LEAVES_PROGRAM,
            "setup_new_exec", Role.LEAVES_PROGRAM,
            "do_exit", Role.LEAVES_PROGRAM,
            "schedule_idle", Role.IDLES,
            "do_idle", Role.IDLES);

    final long address;
    final Location location;
    /** Tells functions apart: a symbol, or the image for all of its code that has none. */
    final Object function;
    /** Empty if it has none. */
    final String name;
    /** Whether a named function starts here. */
    final boolean isEntry;
    /** Whether it is in a part that the compiler moved out of a function, and gave a symbol of its own. */
    final boolean isCold;

    final Role role;

    @Nullable
    Thunk thunk;

    /** The function of the block's last instruction. */
    Object lastFunction;
    /** The functions that the block runs on into, without a branch. */
    List<Place> runsInto = List.of();

    boolean isTrapCall;
    boolean isRetpoline;
    boolean loadsStack;
    boolean jumpsFromOwnFrame;
    boolean mayFork;
    /** Whether something besides its branch matters. */
    boolean hasEffects;
    /** Whether the block can change nothing, as long as the next one is in the same function. */
    boolean isPlain;

    Place(long address, Location location) {
        this.address = address;
        this.location = location;
        Symbol label = location.symbol();
        Symbol symbol = label == null ? null : label.enclosing();
        function = symbol == null ? location.image() : symbol;
        lastFunction = function;
        name = symbol == null ? "" : symbol.rawName();
        isCold = name.endsWith(".cold") || name.contains(".cold.");
        isEntry = label != null
                && symbol != null
                && symbol.start() == label.start()
                && location.offsetInSymbol() == 0
                && !isCold;
        thunk = label == null ? null : Thunk.named(label.rawName());
        role = address < 0 ? ROLES.getOrDefault(name, Role.NONE) : Role.NONE;
    }

    static Place of(Block block) {
        return block.meaning instanceof Place known ? known : read(block);
    }

    /** For an address at which nothing has run yet. */
    static Place near(Block near, long address, Task task) {
        Block block = near.code.blockAt(address, near.reader);
        if (block != null) {
            return of(block);
        }
        Mapping mapping =
                near.code.contains(address) ? null : (address < 0 ? task.kernel() : task.user()).find(address);
        return new Place(
                address,
                mapping == null ? near.code.locate(address) : mapping.image().locate(mapping.offsetOf(address)));
    }

    private static Place read(Block block) {
        List<Place> functions = functionsOf(block);
        Place place = functions.getFirst();
        place.lastFunction = functions.getLast().function;
        place.runsInto = functions.size() == 1 ? List.of() : functions.subList(1, functions.size());
        place.isTrapCall = Idioms.isTrapCall(block) && !callsNeighbour(block, place);
        place.isRetpoline = place.isTrapCall && Idioms.replacesReturnAddress(block);
        place.loadsStack = block.start >= 0 && Idioms.loadsStackPointer(block);
        place.jumpsFromOwnFrame = (block.kind == BranchKind.JUMP || block.kind == BranchKind.INDIRECT_JUMP)
                && block.start >= 0
                && Idioms.leavesOwnFrame(block);
        // The child of clone() has a stack of its own.
        place.mayFork = Idioms.mayFork(block) && !place.name.contains("clone");
        if (place.thunk == null && place.isRetpoline && block.count == 1) {
            place.thunk = Thunk.INDIRECT;
        } else if (place.name.isEmpty() && Idioms.isStub(block)) {
            place.thunk = block.start < 0 && block.reader instanceof X86Blocks ? Thunk.INDIRECT : Thunk.LINKAGE;
        }
        place.hasEffects = !place.runsInto.isEmpty() || place.loadsStack || place.mayFork;
        place.isPlain =
                (block.kind == BranchKind.CONDITIONAL || block.kind == BranchKind.JUMP || block.kind == BranchKind.NONE)
                        && place.thunk == null
                        && !place.hasEffects;
        block.meaning = place;
        return place;
    }

    private static boolean callsNeighbour(Block block, Place place) {
        Place target = new Place(block.target, block.code.locate(block.target));
        return target.isEntry && target.function != place.lastFunction;
    }

    private static List<Place> functionsOf(Block block) {
        List<Place> all = new ArrayList<>(List.of(new Place(block.start, block.firstLocation())));
        Symbol first = block.firstLocation().symbol();
        if (first != null
                && first.isSized()
                && block.last - block.start
                        < first.size() - block.firstLocation().offsetInSymbol()) {
            return all;
        }
        long address = block.start;
        for (int i = 1; i < block.count && block.lastLocation().symbol() != first; i++) {
            address += block.length(i - 1);
            Place next = new Place(address, block.locate(address));
            if (next.isEntry && next.function != all.getLast().function) {
                // Call depth tracking and FineIBT enter a function through the padding before it.
                if (all.getLast().name.startsWith("__pfx_")
                        || all.getLast().name.startsWith("__cfi_")) {
                    all.removeLast();
                }
                all.add(next);
            }
        }
        return all;
    }

    /** Whether this is in the function of another place, or in its cold part. */
    boolean isIn(Place other) {
        return function == other.function
                || (isCold
                        && !other.name.isEmpty()
                        && name.startsWith(other.name)
                        && name.startsWith(".cold", other.name.length()))
                || (other.isCold && !isCold && other.isIn(this));
    }

    /** As {@link #isIn}, but code without a name must have one function in the unwind table. */
    boolean isSurelyIn(Place other) {
        if (!name.isEmpty() || function != other.function) {
            return isIn(other);
        }
        long start = location.functionStart();
        return start != -1 && start == other.location.functionStart();
    }
}
