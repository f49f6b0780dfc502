package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Decisions;
import dev.pugmark.trace.patch.KernelFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the functions that a static call or a paravirt op may point to. No table lists them, so names are the first guide. */
final class Targets {
    private static final int MOST_BY_NAME = 24;
    private static final int MOST_BY_TRIAL = 4;
    private static final int MOST_SCANS = 3;
    private static final Set<String> EMPTY_WORDS =
            Set.of("", "call", "static", "lsm", "pv", "tp", "func", "native", "raw", "callee", "save", "x86");

    /** Parts of names that mark the usual implementations. */
    private static final List<String> USUAL = List.of("native_", "kvm_", "intel_", "cap_", "apparmor_", "selinux_");

    private final KernelFile file;
    private final CodeGraph graph;
    private final Set<Belief> named = new HashSet<>();
    private final Set<Belief> scanned = new HashSet<>();
    private final Map<String, Long> functions = new LinkedHashMap<>();

    Targets(KernelFile file, CodeGraph graph) {
        this.file = file;
        this.graph = graph;
    }

    private Map<String, Long> functions() {
        if (functions.isEmpty()) {
            file.symbols().forEach((address, name) -> {
                if (file.isText(address)
                        && !name.startsWith("__pfx_")
                        && !name.startsWith("__SCT__")
                        && !name.contains(".")) {
                    functions.merge(name, address, Math::min);
                }
            });
        }
        return functions;
    }

    /** Gives the decision the likely ones as values, the likeliest first. */
    void addByName(Belief belief) {
        if (!named.add(belief)) {
            return;
        }
        List<String> words = wordsOf(belief);
        List<String> alike = new ArrayList<>();
        for (String name : words.isEmpty() ? Set.<String>of() : functions().keySet()) {
            if (name.contains(words.getLast())
                    && !name.startsWith("__x64_")
                    && !name.startsWith("__ia32_")
                    && !name.contains("trace_")) {
                alike.add(name);
            }
        }
        add(belief, alike, MOST_BY_NAME);
        belief.decision.add(Decisions.NONE, 0);
        if (belief.decision.kind == Decision.Kind.STATIC_CALL && file.has("__static_call_return0")) {
            belief.decision.add("__static_call_return0", file.addressOf("__static_call_return0"));
        }
    }

    /** The last resort: tries every function at the latest pointer before a contradiction. True if any gets well past it. */
    boolean tryEveryFunction(Repair repair, int window) {
        for (Map.Entry<Belief, Walker.Use> suspect : repair.suspects(window).entrySet()) {
            Belief belief = suspect.getKey();
            if (belief.decision.isOpen() && scanned.size() < MOST_SCANS && scanned.add(belief)) {
                List<String> fitting = fitting(repair, belief, suspect.getValue());
                add(belief, fitting, MOST_BY_TRIAL);
                return !fitting.isEmpty();
            }
        }
        return false;
    }

    private List<String> fitting(Repair repair, Belief belief, Walker.Use use) {
        List<String> fitting = new ArrayList<>();
        List<CodeGraph.Versions> users = graph.sitesAsking(belief);
        int size = belief.decision.size();
        functions().forEach((name, address) -> {
            if (belief.decision.add(name, address) == size
                    && repair.attempt(belief, size, use).isThrough()) {
                fitting.add(name);
            }
            belief.decision.truncate(size);
            users.forEach(site -> graph.forget(site, belief));
        });
        graph.sitesAsking(belief).forEach(site -> graph.forget(site, belief));
        return fitting;
    }

    private void add(Belief belief, List<String> names, int most) {
        List<String> words = wordsOf(belief);
        Map<String, Double> likeness = new HashMap<>();
        names.forEach(name -> likeness.put(name, likeness(words, name)));
        names.stream()
                .sorted(Comparator.comparing(likeness::get, Comparator.reverseOrder()))
                .limit(most)
                .forEach(name -> belief.decision.add(name, requireNonNull(functions.get(name))));
    }

    private static double likeness(List<String> words, String name) {
        List<String> own = wordsOf(name);
        double shared = own.stream().filter(words::contains).count();
        return shared / Math.max(1, words.size())
                - 0.1 * (own.size() - shared)
                + (USUAL.stream().anyMatch(name::contains) ? 0.15 : 0)
                - (name.contains("xen") ? 0.5 : 0);
    }

    private static List<String> wordsOf(Belief belief) {
        Decision decision = belief.decision;
        return wordsOf(
                decision.kind == Decision.Kind.STATIC_CALL
                        ? decision.name.substring(decision.name.indexOf(':') + 1)
                        : decision.value(0));
    }

    private static List<String> wordsOf(String name) {
        List<String> words = new ArrayList<>(List.of(name.split("_", -1)));
        words.removeIf(word -> EMPTY_WORDS.contains(word) || Character.isDigit(word.charAt(0)));
        return words;
    }
}
