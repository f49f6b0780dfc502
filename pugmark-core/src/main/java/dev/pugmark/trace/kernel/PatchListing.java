package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.KernelFile;
import dev.pugmark.trace.patch.Site;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Describes the decisions about a kernel, as text that {@code --assume} reads back, or as JSON. */
public final class PatchListing {
    private final KernelPatches patches;
    private final Beliefs beliefs;
    private final KernelFile file;

    public PatchListing(KernelPatches patches) {
        this.patches = patches;
        beliefs = patches.beliefs;
        file = beliefs.sites.file;
    }

    /** One line, for the remarks of any command that decodes the trace. */
    String summary() {
        return "kernel patches are inferred from the trace: " + counts(chosen(false)) + "; " + describeSlide()
                + ". pugmark kernel patches lists them"
                + (beliefs.sites.isRelocated
                        ? ""
                        : ". Operands show link addresses, as this vmlinux has no relocations; --vmlinuz FILE gives them");
    }

    String describeSlide() {
        Kernel.Slide slide = patches.slide;
        return slide.equals(Kernel.Slide.UNKNOWN)
                ? "the KASLR offset was not found and is taken to be 0; --kaslr HEX gives it"
                : "KASLR offset " + hex(slide.offset()) + ", from " + slide.source() + " (_stext is "
                        + hex(file.textStart + slide.offset()) + ", in vmlinux " + hex(file.textStart) + ")";
    }

    private static String counts(List<Belief> listed) {
        List<String> counts = new ArrayList<>();
        for (Belief.Status status : Belief.Status.values()) {
            counts.add(listed.stream().filter(belief -> belief.status == status).count() + " " + status.label());
        }
        return String.join(", ", counts);
    }

    /** The doubtful ones first. */
    private List<Belief> chosen(boolean showsAll) {
        return beliefs.all.stream()
                .filter(belief -> showsAll || belief.hasRun())
                .sorted(Comparator.comparing((Belief belief) -> belief.status != Belief.Status.ASSUMED)
                        .thenComparing(belief -> belief.status)
                        .thenComparing(belief -> belief.decision.name))
                .toList();
    }

    /** Without {@code showsAll}, only the decisions with a site that ran. */
    public String text(boolean showsAll) {
        List<Belief> listed = chosen(showsAll);
        List<String> lines = new ArrayList<>(List.of(
                "# " + describeSlide(),
                "# " + Numbers.count(listed.size(), "decision") + (showsAll ? "" : " with a site that ran") + ": "
                        + counts(listed)));
        if (!patches.offsetDoubt.isEmpty()) {
            lines.add(1, "# " + patches.offsetDoubt);
        }
        LiveReading.Audit audit = patches.audit;
        if (audit != null) {
            lines.add("# " + Numbers.count(audit.differing(), "byte")
                    + " of live text differ from vmlinux; the tables do not explain "
                    + audit.unexplained().size()
                    + (audit.unexplained().isEmpty()
                            ? ""
                            : ", the first at "
                                    + file.describe(audit.unexplained().getLong(0)))
                    + (beliefs.sites.isRelocated ? "" : ". This vmlinux has no relocations: give --vmlinuz FILE"));
        }
        if (patches.unexplained > 0) {
            lines.add("# no choice fits the trace in " + Numbers.count(patches.unexplained, "place"));
        }
        for (Belief belief : listed) {
            String flag = FeatureNames.of(beliefs.sites, belief.decision);
            StringBuilder line = new StringBuilder(String.format(
                    "%-52s %-7s  %s%s",
                    belief.setting(), belief.status.label(), flag.isEmpty() ? "" : flag + ": ", belief.reason));
            for (Belief.Flip flip : belief.flips) {
                line.append("; ")
                        .append(belief.decision.value(flip.value()))
                        .append(" from offset ")
                        .append(hex(offsetOf(flip)))
                        .append(" of ")
                        .append(flip.stretch().stream.name());
            }
            List<String> rivals = rivalsOf(belief);
            line.append(
                    rivals.isEmpty() || belief.status != Belief.Status.ASSUMED
                            ? ""
                            : "; or " + String.join(", ", rivals));
            if (belief.hasRun()) {
                line.append("; ")
                        .append(Numbers.count(belief.sites.size(), "site"))
                        .append(belief.sites.size() > 1 ? ", as " : ", ")
                        .append(file.describe(sitesOf(belief).getFirst().start));
            }
            lines.add(line.toString());
        }
        return lines.stream().map(line -> Printable.of(line) + "\n").collect(Collectors.joining());
    }

    public String json(boolean showsAll) {
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("kaslr_offset", hex(patches.slide.offset()));
        all.put("kaslr_source", patches.slide.source());
        if (!patches.offsetDoubt.isEmpty()) {
            all.put("kaslr_doubt", patches.offsetDoubt);
        }
        all.put("unexplained_places", patches.unexplained);
        LiveReading.Audit audit = patches.audit;
        if (audit != null) {
            all.put("live_bytes_changed", audit.differing());
            all.put("live_bytes_unexplained", audit.unexplained().size());
        }
        all.put("decisions", chosen(showsAll).stream().map(this::describe).toList());
        return Json.of(all) + "\n";
    }

    private Map<String, Object> describe(Belief belief) {
        Decision decision = belief.decision;
        Map<String, Object> item = new LinkedHashMap<>();
        item.put("name", decision.name);
        item.put("kind", decision.kind.name().toLowerCase(Locale.ROOT));
        item.put("cpu_flag", FeatureNames.of(beliefs.sites, decision));
        item.put("value", decision.value(belief.value));
        item.put("status", belief.status.label());
        item.put("reason", belief.reason);
        item.put("also_fit", rivalsOf(belief));
        item.put(
                "contradicted",
                belief.contradicted.stream().mapToObj(decision::value).toList());
        item.put(
                "changes",
                belief.flips.stream()
                        .map(flip -> new TreeMap<>(Map.of(
                                "stream",
                                flip.stretch().stream.name(),
                                "offset",
                                hex(offsetOf(flip)),
                                "value",
                                decision.value(flip.value()))))
                        .toList());
        item.put(
                "sites",
                sitesOf(belief).stream().map(site -> describe(site, belief)).toList());
        return item;
    }

    private Map<String, Object> describe(Site site, Belief belief) {
        Map<String, String> texts = new LinkedHashMap<>();
        for (int value = 0; value < belief.decision.size(); value++) {
            texts.put(belief.decision.value(value), HexFormat.of().formatHex(beliefs.textWith(site, belief, value)));
        }
        Map<String, Object> item = new LinkedHashMap<>();
        item.put("address", hex(site.start + patches.slide.offset()));
        item.put("vmlinux_address", hex(site.start));
        item.put("symbol", file.describe(site.start));
        item.put("mechanism", site.mechanism().label());
        item.put("bytes", requireNonNull(texts.get(belief.decision.value(belief.value))));
        item.put("bytes_by_value", texts);
        return item;
    }

    static List<String> rivalsOf(Belief belief) {
        return IntStream.range(0, belief.isFixed ? 0 : belief.decision.size())
                .filter(value -> value != belief.value && !belief.contradicted.get(value))
                .mapToObj(belief.decision::value)
                .toList();
    }

    private static List<Site> sitesOf(Belief belief) {
        return belief.sites.stream()
                .sorted(Comparator.comparingLong(site -> site.start))
                .toList();
    }

    private static long offsetOf(Belief.Flip flip) {
        return flip.stretch().events().offset(flip.event());
    }

    static String hex(long value) {
        return "0x" + Long.toHexString(value);
    }
}
