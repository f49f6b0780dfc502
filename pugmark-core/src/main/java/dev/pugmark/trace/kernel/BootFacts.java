package dev.pugmark.trace.kernel;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.TextFiles;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.image.KernelHints;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.KeptFile;
import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Decisions;
import dev.pugmark.trace.patch.PatchSites;
import dev.pugmark.trace.patch.SecurityHooks;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns what is known of the recorded machine into priors: its CPU flags, its mitigations and its boot options. */
final class BootFacts {
    private static final double STATED = 16;
    private static final double IMPLIED = 8;

    /** Models with indirect target selection and enhanced IBRS, each with its first such stepping. */
    private static final Map<Integer, Integer> ITS_MODELS = Map.ofEntries(
            Map.entry(0x55, 6),
            Map.entry(0x8e, 12),
            Map.entry(0x9e, 13),
            Map.entry(0x7e, 0),
            Map.entry(0x6a, 0),
            Map.entry(0x6c, 0),
            Map.entry(0xa5, 0),
            Map.entry(0xa6, 0),
            Map.entry(0x8c, 0),
            Map.entry(0x8d, 0),
            Map.entry(0xa7, 0));

    private final Beliefs beliefs;
    private final PatchSites sites;
    private final Map<Belief, Priors.Prior> facts = new HashMap<>();
    private String source = "";
    private boolean isStated;

    private BootFacts(Beliefs beliefs) {
        this.beliefs = beliefs;
        sites = beliefs.sites;
    }

    /** Later sources overrule earlier ones. */
    static Map<Belief, Priors.Prior> of(Beliefs beliefs, Header header, KernelHints hints) {
        BootFacts reader = new BootFacts(beliefs);
        reader.readHeader(header.features());
        String options = hints.bootOptions() != null ? hints.bootOptions() : kept(header, KeptFile.BOOT_OPTIONS);
        reader.readOptions(options);
        reader.readSecurityModules(options);
        reader.readCpuInfo(
                hints.cpuinfo() != null ? TextFiles.read(hints.cpuinfo()) : kept(header, KeptFile.CPU_INFO),
                hints.cpuinfo());
        reader.readMitigations(kept(header, KeptFile.MITIGATIONS));
        return reader.facts;
    }

    private static String kept(Header header, String path) {
        Bytes text = header.keptFiles().getOrDefault(path, Bytes.EMPTY);
        return text.string(0, Math.min(text.length(), 1 << 16));
    }

    private void from(String newSource, boolean saysItOutright) {
        source = newSource;
        isStated = saysItOutright;
    }

    private void readHeader(Features features) {
        Long cpus = features.read(Feature.NRCPUS, Cursor::u32);
        if (cpus != null) {
            from("the machine has " + Numbers.count(cpus, "CPU"), cpus > 1);
            set("smp-locks", cpus == 1 ? "removed" : "kept");
        }
        Matcher cpu = Pattern.compile("GenuineIntel,6,(\\d{1,3}),(\\d{1,3})")
                .matcher(Objects.toString(features.text(Feature.CPUID), ""));
        if (cpu.matches()
                && Integer.parseInt(cpu.group(2))
                        >= ITS_MODELS.getOrDefault(Integer.parseInt(cpu.group(1)), Integer.MAX_VALUE)) {
            from("usual for this CPU model", false);
            set("its-thunks", "on");
            set("return-thunk", "its_return_thunk");
        }
    }

    private void readOptions(String options) {
        for (String option : options.strip().split("\\s+", -1)) {
            from("the boot option " + option, false);
            String value = option.substring(option.indexOf('=') + 1);
            switch (option.split("=", -1)[0]) {
                case "mitigations" -> {
                    if (value.equals("off")) {
                        readSpectre(value);
                        set(Priors.PAGE_TABLE_ISOLATION, false);
                        set(sites.clearBuffersFeature, false);
                    }
                }
                case "nospectre_v2" -> readSpectre("off");
                case "spectre_v2" -> readSpectre(value);
                case "nopti" -> set(Priors.PAGE_TABLE_ISOLATION, false);
                case "preempt" ->
                    beliefs.all.forEach(belief -> set(belief, Priors.preemptionValue(belief.decision, value)));
                case "randomize_kstack_offset", "init_on_alloc", "init_on_free" ->
                    set("key:" + option.split("=", -1)[0], value.matches("1|on|[yY].*") ? "on" : "off");
                case "nosmp" -> set("smp-locks", "removed");
                case "noreplace-smp" -> set("smp-locks", "kept");
                case "indirect_target_selection" -> {
                    if (value.equals("off")) {
                        withoutAlignedThunks();
                    }
                }
                default -> {}
            }
        }
    }

    private void readSecurityModules(String options) {
        Matcher order = Pattern.compile("(?:^|\\s)lsm=(\\S+)").matcher(options);
        from("the order of the security modules", false);
        for (SecurityHooks.Slot slot : SecurityHooks.slots(sites.file, order.find() ? order.group(1) : "")) {
            Belief key = beliefs.subject(slot.key());
            Belief call = beliefs.subject(slot.call());
            if (key != null && call != null && call.decision.kind == Decision.Kind.STATIC_CALL) {
                slot.candidates().forEach(function -> call.decision.add(sites.file.describe(function), function));
                call.decision.close();
                set(key, key.decision.numberOf(slot.expected() == 0 ? "off" : "on"));
                set(call, slot.expected() == 0 ? 0 : call.decision.add("", slot.expected()));
            }
        }
    }

    /** Takes the boot option's value, or the kernel's own report in lower case. */
    private void readSpectre(String mode) {
        if (mode.equals("auto") || mode.equals("on")) {
            return;
        }
        boolean isFenced = mode.contains("lfence") || mode.contains("amd");
        set(sites.retpolineFeature, mode.contains("retpoline") || isFenced);
        set(sites.fenceFeature, isFenced);
        set(Priors.KERNEL_IBRS, mode.equals("ibrs") || mode.equals("mitigation: ibrs"));
        if (isFenced || mode.equals("off")) {
            withoutAlignedThunks();
        }
    }

    private void withoutAlignedThunks() {
        set("its-thunks", "off");
        set("return-thunk", Decisions.NONE);
    }

    private void readCpuInfo(String text, @Nullable Path given) {
        from("the CPU's flags", true);
        Matcher flags =
                Pattern.compile("^\\s*flags\\s*:(.*)$", Pattern.MULTILINE).matcher(text);
        if (!flags.find()) {
            if (given != null) {
                throw new PugmarkException("--cpuinfo " + given
                        + " has no line of flags. Give a copy of the recorded machine's /proc/cpuinfo");
            }
            return;
        }
        Matcher bugs = Pattern.compile("^\\s*bugs\\s*:(.*)$", Pattern.MULTILINE).matcher(text);
        Set<String> shown = Set.copyOf(List.of(flags.group(1).strip().split("\\s+", -1)));
        Set<String> shownBugs =
                bugs.find() ? Set.copyOf(List.of(bugs.group(1).strip().split("\\s+", -1))) : null;
        for (Belief belief : beliefs.all) {
            String name = FeatureNames.shown(sites.file, belief.decision);
            Set<String> line = belief.decision.subject < FeatureNames.FEATURE_COUNT ? shown : shownBugs;
            if (!name.isEmpty() && line != null) {
                set(belief, line.contains(name) ? Decision.ON : Decision.OFF);
            }
        }
    }

    /** Lines of "vulnerability: state". */
    private void readMitigations(String text) {
        from("the kernel's report of its mitigations", true);
        for (String line : text.toLowerCase(Locale.ROOT).lines().toList()) {
            if (line.startsWith("spectre_v2: ")) {
                readSpectre(line.substring("spectre_v2: ".length()).split("[;,]", -1)[0]);
            } else if (line.startsWith("indirect_target_selection: ")) {
                set("its-thunks", line.contains("aligned") ? "on" : "off");
                from(source, line.contains("aligned"));
                set("return-thunk", line.contains("aligned") ? "its_return_thunk" : Decisions.NONE);
                from(source, true);
            }
        }
        if (!text.isEmpty()) {
            set(sites.clearBuffersFeature, text.contains("Clear CPU buffers") || text.contains("Clear Register File"));
        }
    }

    private void set(int feature, boolean isOn) {
        set(beliefs.subject(feature), isOn ? Decision.ON : Decision.OFF);
    }

    private void set(String name, String value) {
        Belief belief = beliefs.named(name);
        set(belief, belief == null ? -1 : belief.decision.numberOf(value));
    }

    private void set(@Nullable Belief belief, int value) {
        if (belief != null && value >= 0) {
            facts.put(belief, new Priors.Prior(value, isStated ? STATED : IMPLIED, source, isStated));
        }
    }
}
