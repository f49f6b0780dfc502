package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code mem:ADDRESS[/LENGTH][:ACCESS]}. */
final class Breakpoints {
    static final String PREFIX = "mem:";

    /** The address, length, access, and what follows them: terms and modifiers. */
    private static final Pattern SYNTAX = Pattern.compile("mem:(\\w+)(?:/(\\d+))?(?::([rwx]+))?((?:[:/].*)?)");

    private static final int READ = 1;
    private static final int WRITE = 2;
    private static final int EXECUTE = 4;

    /** The event, and the text that is left. */
    record Parsed(EventSpec event, String rest) {}

    private Breakpoints() {}

    static Parsed parse(String text) {
        Matcher parts = SYNTAX.matcher(text);
        if (!parts.matches()) {
            throw new PugmarkException(text + " is not a breakpoint; write mem:ADDRESS[/LENGTH][:r|w|rw|x]");
        }
        String access = parts.group(3) == null ? "rw" : parts.group(3);
        int kind = (access.contains("r") ? READ : 0)
                | (access.contains("w") ? WRITE : 0)
                | (access.contains("x") ? EXECUTE : 0);
        if (kind > EXECUTE) {
            throw new PugmarkException(text + ": a breakpoint watches execution or data, not both");
        }
        long usualLength = kind == EXECUTE && Platform.current().architecture() != Architectures.ARM64 ? Long.BYTES : 4;
        EventSpec event = EventSpec.of(text, EventAttr.TYPE_BREAKPOINT, 0)
                .with(AttrField.BP_TYPE, kind)
                .with(AttrField.CONFIG1, Terms.number(parts.group(1), "a breakpoint's address"))
                .with(
                        AttrField.CONFIG2,
                        parts.group(2) == null ? usualLength : Terms.number(parts.group(2), "a length"));
        return new Parsed(event, parts.group(4));
    }
}
