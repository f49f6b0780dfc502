package dev.pugmark.binary.go;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The direct calls between the functions of a Go program for x86-64 or arm64. Safe for use by many threads. */
public final class GoCalls {
    private final ElfFile elf;
    private final GoTable table;
    private final Map<String, Optional<GoFunction>> named = new ConcurrentHashMap<>();
    private final Map<Long, Long> calls = new ConcurrentHashMap<>();

    public GoCalls(ElfFile elf, GoTable table) {
        this.elf = elf;
        this.table = table;
    }

    /** The function that the instruction before a return address calls by name, or null. */
    public @Nullable GoFunction calleeBefore(long address) {
        boolean isArm = elf.machine() == Machines.AARCH64;
        int length = isArm ? 4 : 5;
        Bytes code = elf.contentAt(address - length);
        if (code.length() < length || (isArm ? address % 4 != 0 || code.i32(0) >>> 26 != 0x25 : code.u8(0) != 0xe8)) {
            return null;
        }
        long target = isArm ? address - 4 + (code.i32(0) << 6 >> 4) : address + code.i32(1);
        GoFunction callee = table.functionAt(target);
        return callee != null && callee.start() == target ? callee : null;
    }

    /** Whether it calls the runtime when its frame would not fit on the stack. */
    public boolean checksStack(GoFunction function) {
        return Stream.of("runtime.morestack_noctxt", "runtime.morestack")
                .map(this::named)
                .anyMatch(grower -> grower != null && returnIn(function, grower) != 0);
    }

    private @Nullable GoFunction named(String name) {
        return named.computeIfAbsent(name, _ -> Optional.ofNullable(table.functionNamed(name)))
                .orElse(null);
    }

    /** The function in which a closure such as {@code runtime.callers.func1} is written, or null. */
    public @Nullable GoFunction parentOf(GoFunction closure) {
        int suffix = closure.name().lastIndexOf(".func");
        return suffix < 0 ? null : named(closure.name().substring(0, suffix));
    }

    /** Where a call of {@code callee} returns to in {@code caller}: just after its start if there are several, 0 if none. */
    public long returnIn(GoFunction caller, GoFunction callee) {
        return calls.computeIfAbsent(caller.start() << Integer.SIZE ^ callee.start(), _ -> {
            long found = 0;
            for (long address = caller.start() + 1; address <= caller.end(); address++) {
                GoFunction target = calleeBefore(address);
                if (target != null && target.start() == callee.start()) {
                    found = found == 0 ? address : caller.start() + 1;
                }
            }
            return found;
        });
    }
}
