package dev.pugmark.trace.patch;

import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All the decisions of one kernel, each made once and known by its name. */
public final class Decisions {
    public static final String NONE = "none";

    /** Static calls that choose the preemption model, with their two values. The first is that of preempt=full. */
    private static final Map<String, List<String>> PREEMPTION = Map.of(
            "cond_resched", List.of("__static_call_return0", "__cond_resched"),
            "might_resched", List.of("__static_call_return0", "__cond_resched"),
            "preempt_schedule", List.of(NONE),
            "preempt_schedule_notrace", List.of(NONE),
            "irqentry_exit_cond_resched", List.of(NONE));

    private final KernelFile file;
    private final Map<String, Decision> byName = new LinkedHashMap<>();
    private final Long2ObjectOpenHashMap<Decision> bySubject = new Long2ObjectOpenHashMap<>();

    Decisions(KernelFile file) {
        this.file = file;
    }

    public Collection<Decision> all() {
        return byName.values();
    }

    public @Nullable Decision named(String name) {
        return byName.get(name);
    }

    /** Null if no site hangs on it. */
    public @Nullable Decision about(long subject) {
        return bySubject.get(subject);
    }

    Decision feature(int number) {
        Decision known = bySubject.get(number);
        return known != null
                ? known
                : create(Decision.Kind.FEATURE, "feature:" + number / 32 + "*32+" + number % 32, number, "off", "on");
    }

    Decision key(long address) {
        Decision known = bySubject.get(address);
        if (known != null) {
            return known;
        }
        String name = "key:" + file.describe(address);
        return file.word(address, 4) == 0
                ? create(Decision.Kind.STATIC_KEY, name, address, "off", "on")
                : create(Decision.Kind.STATIC_KEY, name, address, "on", "off");
    }

    Decision staticCall(long key) {
        Decision call = bySubject.get(key);
        if (call == null) {
            String name = file.describe(key).replace("__SCK__", "");
            call = pointer(Decision.Kind.STATIC_CALL, "call:" + name, key);
            for (String target : PREEMPTION.getOrDefault(name, List.of())) {
                call.add(target, file.addressOf(target));
            }
            if (!PREEMPTION.containsKey(name)) {
                call.open();
            }
        }
        return call;
    }

    Decision paravirtOp(long slot) {
        Decision op = bySubject.get(slot);
        if (op == null) {
            op = pointer(Decision.Kind.PARAVIRT_OP, file.describe(slot), slot);
            op.open();
        }
        return op;
    }

    Decision mode(String name, String... values) {
        return create(Decision.Kind.MODE, name, -1, values);
    }

    private Decision pointer(Decision.Kind kind, String name, long address) {
        Decision decision = create(kind, name, address);
        long target = file.word(address, 8);
        decision.add(target == 0 ? NONE : file.describe(target), target);
        return decision;
    }

    private Decision create(Decision.Kind kind, String name, long subject, String... values) {
        String unique = byName.containsKey(name) ? name + "@" + Long.toHexString(subject) : name;
        Decision decision = new Decision(byName.size(), kind, unique, subject);
        for (String value : values) {
            decision.add(value, 0);
        }
        byName.put(unique, decision);
        bySubject.put(subject, decision);
        return decision;
    }
}
