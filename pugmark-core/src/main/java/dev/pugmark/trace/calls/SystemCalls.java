package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Picks the system calls of one name out of a flow. A call's name is that of the first {@code sys_} function that it enters. */
public final class SystemCalls {
    private static final Pattern HANDLER =
            Pattern.compile("(?:__(?:x64|ia32|x32|arm64|do|se)_)?(?:compat_)?sys_(\\w+)");
    private static final Set<String> DISPATCHERS = Set.of("call", "call_table");

    private final String name;
    private final int wanted;
    private final Map<Integer, SystemCall> open = new LinkedHashMap<>();
    private final Map<String, Integer> counts = new TreeMap<>();
    private final IdentityHashMap<Symbol, String> handlers = new IdentityHashMap<>();

    /** {@code choice} is NAME, or NAME:N for only the Nth. */
    public SystemCalls(String choice) {
        Matcher parts =
                Pattern.compile("(?:\\w*sys_)?(\\w+)(?::([1-9]\\d{0,8}))?").matcher(choice);
        if (!parts.matches()) {
            throw new PugmarkException(
                    "--syscall takes a name, or NAME:N for its Nth call, counted from 1, as in read:2; not " + choice);
        }
        name = parts.group(1);
        wanted = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
    }

    public String name() {
        return name;
    }

    /** Gives each call when it has ended. Returns why none was found, or null. */
    public @Nullable String forEach(Flow flow, Consumer<SystemCall> action) {
        for (Step step; !isDone() && (step = flow.next()) != null; ) {
            SystemCall call = open.get(step.threadKey());
            if (step.mark == null) {
                for (int i = step.from; i < step.to; i++) {
                    call = take(call, step, i, action);
                }
            } else if (call != null && step.mark == Mark.END && !call.isInterrupted()) {
                end(step.threadKey(), isReturn(call), action);
            } else if (call != null) {
                call.mark(step);
            }
        }
        List.copyOf(open.keySet()).forEach(thread -> end(thread, false, action));
        int count = counts.getOrDefault(name, 0);
        if (count > 0) {
            return count >= wanted ? null : name + " was called only " + Numbers.count(count, "time");
        }
        return counts.isEmpty()
                ? "no system call can be followed in this trace. It must include the kernel, with its code and names"
                : "no call of " + name + " is in the trace. It has: " + String.join(", ", counts.keySet());
    }

    private boolean isDone() {
        return wanted > 0
                && counts.getOrDefault(name, 0) >= wanted
                && open.values().stream().noneMatch(call -> call.number > 0);
    }

    private static boolean isReturn(SystemCall call) {
        Step last = call.steps().getLast();
        return last.mark == null && last.blocks[0].kind == BranchKind.FAR_RETURN;
    }

    /** Returns the thread's open call after the block. */
    private @Nullable SystemCall take(@Nullable SystemCall before, Step run, int index, Consumer<SystemCall> action) {
        Block block = run.blocks[index];
        SystemCall call = before;
        // Where only the kernel is traced, or the program is missing, a call begins at the kernel's entry point.
        boolean begins = block.start >= 0
                ? block.effect == Block.Effect.SYSTEM_CALL
                : call == null ? isEntryPoint(block) : call.steps().size() > 1 && isEntryPoint(block);
        if (call != null && (begins || block.start >= 0)) {
            end(run.threadKey(), false, action);
            call = null;
        }
        if (begins) {
            call = new SystemCall();
            open.put(run.threadKey(), call);
        }
        if (call == null) {
            return null;
        }
        boolean wasInterrupted = call.isInterrupted();
        call.add(run, index, block.start >= 0 ? requireNonNull(block.code.blockAt(block.last, block.reader)) : block);
        if (block.kind == BranchKind.FAR_RETURN && run.targets[index] > 0 && !wasInterrupted) {
            end(run.threadKey(), true, action);
            return null;
        } else if (call.number == 0 && !wasInterrupted && !isWanted(call, block)) {
            open.remove(run.threadKey());
            return null;
        }
        return call;
    }

    /** True for as long as it may be. */
    private boolean isWanted(SystemCall call, Block block) {
        Symbol symbol = block.start < 0 ? block.firstLocation().symbol() : null;
        String handled = symbol == null ? "" : handlers.computeIfAbsent(symbol, SystemCalls::callOf);
        if (handled.isEmpty()) {
            return true;
        }
        // The kernel's names for stat and uname begin with "new".
        String called = handled.equals("new" + name) ? name : handled;
        call.number = counts.merge(called, 1, Integer::sum);
        return called.equals(name) && (wanted == 0 || call.number == wanted);
    }

    private static String callOf(Symbol function) {
        Matcher handler = HANDLER.matcher(function.rawName());
        return handler.lookingAt() && !DISPATCHERS.contains(handler.group(1)) ? handler.group(1) : "";
    }

    private static boolean isEntryPoint(Block block) {
        Location first = block.firstLocation();
        Symbol symbol = first.symbol();
        return symbol != null
                && first.offsetInSymbol() == 0
                && (symbol.rawName().equals("entry_SYSCALL_64")
                        || symbol.rawName().equals("entry_SYSENTER_compat")
                        || symbol.rawName().equals("entry_SYSCALL_compat"));
    }

    private void end(int thread, boolean hasReturned, Consumer<SystemCall> action) {
        SystemCall call = requireNonNull(open.remove(thread));
        call.hasReturned = hasReturned;
        if (call.number > 0) {
            action.accept(call);
        }
    }
}
