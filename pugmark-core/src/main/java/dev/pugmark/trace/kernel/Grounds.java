package dev.pugmark.trace.kernel;

import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Decisions;
import dev.pugmark.trace.patch.Site;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** Puts into plain words the decisions that a site's code rests on, and how sure each is. */
final class Grounds {
    private Grounds() {}

    static String of(Site site, Beliefs beliefs) {
        Map<Belief.Status, Set<String>> claims = new EnumMap<>(Belief.Status.class);
        site.textFor(decision -> {
            Belief belief = beliefs.about(decision);
            claims.computeIfAbsent(belief.status, _ -> new LinkedHashSet<>()).add(claim(belief, beliefs));
            return beliefs.of(decision);
        });
        StringJoiner text =
                new StringJoiner(" ").setEmptyValue("the kernel patches this in the same way at every boot.");
        claims.forEach((status, some) -> {
            String all = "that " + String.join(", and that ", some);
            text.add(
                    switch (status) {
                        case PROVED -> "The trace proves " + all + ".";
                        case ASSUMED -> "It is only assumed " + all + ": other code fits the trace too.";
                        case GIVEN -> "The recording, the live text or your flags say " + all + ".";
                    });
        });
        return text.toString();
    }

    private static String claim(Belief belief, Beliefs beliefs) {
        Decision decision = belief.decision;
        String value = decision.value(belief.value);
        String name = decision.name.substring(decision.name.indexOf(':') + 1);
        boolean isNone = value.equals(Decisions.NONE);
        return switch (decision.kind) {
            case FEATURE -> featureClaim(FeatureNames.of(beliefs.sites, decision), value);
            case STATIC_KEY -> "the static key " + name + " was " + value;
            case STATIC_CALL -> "the static call " + name + " went " + (isNone ? "nowhere" : "to " + value);
            case PARAVIRT_OP -> name + " pointed to " + (isNone ? "nothing" : value);
            case MODE ->
                switch (name) {
                    case "paravirt" -> "calls through pv_ops were " + value;
                    case "ftrace" -> "the calls of __fentry__ were " + value;
                    case "return-thunk" -> "returns went through " + (isNone ? "no thunk" : value);
                    case "its-thunks" -> "the thunks against indirect target selection were " + value;
                    case "smp-locks" -> "lock prefixes were " + value;
                    default -> name + " was " + value;
                };
        };
    }

    private static String featureClaim(String name, String value) {
        if (name.equals("xenpv")) {
            return "the kernel " + (value.equals("on") ? "ran" : "did not run") + " as a paravirtual guest of Xen";
        }
        return name.isEmpty()
                ? "a CPU feature or mitigation that the kernel gives no name was " + value
                : "the CPU feature or mitigation " + name + " was " + value;
    }
}
