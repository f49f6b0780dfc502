package dev.pugmark.trace.coresight;

import dev.pugmark.trace.etm.EtmConfig;

/** What a trace unit speaks. */
public sealed interface Protocol {
    /** ETMv4 or ETE. */
    record Etm4(EtmConfig config) implements Protocol {}

    /** One that has no decoder, such as ETMv3, PTM or ITM. */
    record Undecoded(String name) implements Protocol {}
}
