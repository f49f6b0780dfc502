package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.records.AttrField;
import java.util.List;

/** The letters after an event's colon. */
final class Modifiers {
    private static final String LETTERS = "ukhIGHpPSDWe";

    private Modifiers() {}

    static boolean areValid(String letters) {
        for (int i = 0; i < letters.length(); i++) {
            if (LETTERS.indexOf(letters.charAt(i)) < 0) {
                return false;
            }
        }
        return true;
    }

    static PugmarkException unknown(String letters, String event) {
        return new PugmarkException(
                "'" + letters + "' in " + event + " holds an unknown modifier; those known are " + LETTERS);
    }

    static EventSpec apply(EventSpec event, String letters, boolean leader) {
        if (!areValid(letters)) {
            throw unknown(letters, event.name());
        }
        EventSpec result = choose(
                event,
                letters,
                "ukh",
                EventSpec.Trait.MODES_CHOSEN,
                List.of(AttrField.EXCLUDE_USER, AttrField.EXCLUDE_KERNEL, AttrField.EXCLUDE_HV));
        result = choose(
                result,
                letters,
                "GH",
                EventSpec.Trait.GUEST_OR_HOST_CHOSEN,
                List.of(AttrField.EXCLUDE_GUEST, AttrField.EXCLUDE_HOST));
        for (int i = 0; i < letters.length(); i++) {
            result = switch (letters.charAt(i)) {
                case 'I' -> result.with(AttrField.EXCLUDE_IDLE, 1);
                case 'p' -> precise(result, result.attr().get(AttrField.PRECISE_IP) + 1);
                case 'P' -> result.with(EventSpec.Trait.HIGHEST_PRECISION);
                case 'S' -> result.with(EventSpec.Trait.SAMPLE_READ);
                case 'W' -> result.with(EventSpec.Trait.WEAK_GROUP);
                case 'D' -> result.with(AttrField.PINNED, leader);
                case 'e' -> result.with(AttrField.EXCLUSIVE, leader);
                default -> result;
            };
        }
        return result;
    }

    /** Naming any of a family of modes excludes those not named. */
    private static EventSpec choose(
            EventSpec event, String letters, String family, EventSpec.Trait trait, List<AttrField> exclusions) {
        EventSpec result = event;
        boolean any = false;
        for (int i = 0; i < family.length(); i++) {
            boolean named = letters.indexOf(family.charAt(i)) >= 0;
            any |= named;
            result = result.with(exclusions.get(i), !named);
        }
        return any ? result.with(trait) : event;
    }

    private static EventSpec precise(EventSpec event, long level) {
        if (level > 3) {
            throw new PugmarkException(event.name() + " has too many p modifiers; the highest precision is :ppp");
        }
        return event.with(AttrField.PRECISE_IP, level);
    }
}
