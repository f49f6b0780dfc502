package dev.pugmark.linux.event;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.records.AttrField;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What stands between the slashes of {@code pmu/term=value,…/}. */
final class Terms {
    private static final List<String> CONFIGS = List.of("config", "config1", "config2", "config3", "config4");
    private static final List<AttrField> CONFIG_FIELDS =
            List.of(AttrField.CONFIG, AttrField.CONFIG1, AttrField.CONFIG2, AttrField.CONFIG3, AttrField.CONFIG4);
    private static final List<String> COMMON =
            List.of("name", "period", "freq", "call-graph", "stack-size", "max-stack");

    private Terms() {}

    static @Nullable AttrField configField(String name) {
        return CONFIGS.contains(name) ? CONFIG_FIELDS.get(CONFIGS.indexOf(name)) : null;
    }

    /** The terms in order. One without a value has "". */
    static Map<String, String> parse(String list) {
        Map<String, String> terms = new LinkedHashMap<>();
        for (String term : list.isBlank() ? List.<String>of() : EventParser.split(list)) {
            int equals = term.indexOf('=');
            terms.put(
                    (equals < 0 ? term : term.substring(0, equals)).strip(),
                    equals < 0 ? "" : term.substring(equals + 1).strip().replace("'", ""));
        }
        return terms;
    }

    /** Whether the term has a meaning of its own, and so is not an event's name. */
    static boolean isSetting(String term, Pmu pmu) {
        return COMMON.contains(term)
                || CONFIGS.contains(term)
                || isRaw(term)
                || pmu.formats().contains(term);
    }

    static boolean isRaw(String text) {
        return text.startsWith("r") && text.matches("r(0x)?[0-9a-fA-F]{1,16}");
    }

    static long raw(String text) {
        return Long.parseUnsignedLong(text.substring(text.startsWith("r0x") ? 3 : 1), 16);
    }

    static EventSpec apply(EventSpec event, Map<String, String> terms, @Nullable Pmu pmu) {
        EventSpec result =
                terms.isEmpty() ? event : event.withSetting(EventSpec.TERMS, String.join(",", terms.keySet()));
        for (Map.Entry<String, String> term : terms.entrySet()) {
            result = apply(result, term.getKey(), term.getValue(), pmu);
        }
        return result;
    }

    static long number(String text, String what) {
        try {
            return text.startsWith("0x") || text.startsWith("0X")
                    ? Long.parseUnsignedLong(text.substring(2), 16)
                    : Long.parseUnsignedLong(text);
        } catch (NumberFormatException e) {
            throw new PugmarkException(what + " needs a decimal or 0x number, not '" + text + "'", e);
        }
    }

    private static EventSpec apply(EventSpec event, String term, String text, @Nullable Pmu pmu) {
        if (term.equals("name")) {
            return event.named(text).withSetting(EventSpec.TYPED, text).withSetting(term, text);
        }
        if (term.equals("call-graph") || term.equals("stack-size")) {
            return event.withSetting(term, text);
        }
        if (text.equals("?")) {
            throw new PugmarkException(event.name() + " needs a value for its term " + term + "; add " + term + "=N");
        }
        AttrField config = configField(term);
        if (config != null || COMMON.contains(term)) {
            long value = number(text, term);
            return switch (term) {
                case "period" ->
                    event.with(AttrField.FREQ, 0).with(AttrField.SAMPLE_PERIOD, within(term, value, 1, Long.MAX_VALUE));
                case "freq" ->
                    event.with(AttrField.FREQ, 1).with(AttrField.SAMPLE_PERIOD, within(term, value, 1, Long.MAX_VALUE));
                case "max-stack" -> event.with(AttrField.SAMPLE_MAX_STACK, within(term, value, 0, 0xffff));
                default -> event.with(requireNonNull(config), value);
            };
        }
        List<String> known = new ArrayList<>(pmu == null ? List.of() : pmu.formats());
        if (pmu != null && known.contains(term)) {
            return pmu.set(event, term, text.isEmpty() ? 1 : number(text, term));
        }
        if (isRaw(term)) {
            return event.with(AttrField.CONFIG, raw(term));
        }
        known.addAll(CONFIGS);
        known.addAll(COMMON);
        List<String> candidates = new ArrayList<>(known);
        candidates.addAll(pmu == null ? List.of() : pmu.aliases());
        throw new PugmarkException("unknown term '" + term + "' in " + event.name() + Names.suggestion(term, candidates)
                + "; its terms are " + String.join(", ", known));
    }

    private static long within(String term, long value, long least, long most) {
        if (value < least || value > most) {
            throw new PugmarkException(term + "=" + Long.toUnsignedString(value)
                    + " is out of range; give a number from " + least + " to " + most);
        }
        return value;
    }
}
