package dev.pugmark.trace.coresight;

import dev.pugmark.trace.etm.UnitConfig;

/** What a trace unit speaks. */
public sealed interface Protocol {
    /** ETMv3, PTM, ETMv4 or ETE. */
    record Instructions(UnitConfig config) implements Protocol {}

    /** One that has no decoder, such as STM or ITM. */
    record Undecoded(String name) implements Protocol {}
}
