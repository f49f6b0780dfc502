package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The times that stat measures itself. The kernel's dummy event holds their place among the others. */
public enum ToolEvent {
    DURATION_TIME,
    USER_TIME,
    SYSTEM_TIME;

    private static final String SETTING = "tool";

    /** Null for an event that the kernel counts. */
    public static @Nullable ToolEvent of(EventSpec event) {
        String name = event.setting(SETTING);
        return name.isEmpty() ? null : valueOf(name);
    }

    /** For all users of events but stat. */
    public static void refuse(EventSpec event) {
        if (of(event) != null) {
            throw new PugmarkException(
                    event.name() + " is not an event of the kernel, and only pugmark stat has it; use task-clock");
        }
    }

    static @Nullable EventSpec find(String name) {
        for (ToolEvent tool : values()) {
            if (tool.eventName().equals(name)) {
                return EventSpec.dummy()
                        .named(name)
                        .withSetting(SETTING, tool.name())
                        .withSetting(EventSpec.UNIT, "ns");
            }
        }
        return null;
    }

    String eventName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
