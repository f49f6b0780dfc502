package dev.pugmark.export.text.script;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** An attr's fields that are not zero, as {@code perf evlist -v} words them. */
public final class AttrText {
    private static final List<String> SAMPLE_BITS = List.of(
            "IP",
            "TID",
            "TIME",
            "ADDR",
            "READ",
            "CALLCHAIN",
            "ID",
            "CPU",
            "PERIOD",
            "STREAM_ID",
            "RAW",
            "BRANCH_STACK",
            "REGS_USER",
            "STACK_USER",
            "WEIGHT",
            "DATA_SRC",
            "IDENTIFIER",
            "TRANSACTION",
            "REGS_INTR",
            "PHYS_ADDR",
            "AUX",
            "CGROUP",
            "DATA_PAGE_SIZE",
            "CODE_PAGE_SIZE",
            "WEIGHT_STRUCT");
    private static final List<String> READ_BITS =
            List.of("TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST");
    private static final List<String> BRANCH_BITS = List.of(
            "USER",
            "KERNEL",
            "HV",
            "ANY",
            "ANY_CALL",
            "ANY_RETURN",
            "IND_CALL",
            "ABORT_TX",
            "IN_TX",
            "NO_TX",
            "COND",
            "CALL_STACK",
            "IND_JUMP",
            "CALL",
            "NO_FLAGS",
            "NO_CYCLES",
            "TYPE_SAVE",
            "HW_INDEX",
            "PRIV_SAVE",
            "COUNTERS");
    private static final List<String> TYPES =
            List.of("HARDWARE", "SOFTWARE", "TRACEPOINT", "HW_CACHE", "RAW", "BREAKPOINT");

    private AttrText() {}

    /** {@code equals} stands between each name and its value. */
    public static String of(EventAttr attr, String equals) {
        StringJoiner text = new StringJoiner(", ");
        for (AttrField field : AttrField.values()) {
            if (attr.is(field) || field == AttrField.TYPE || field == AttrField.CONFIG) {
                text.add(name(field) + equals + value(field, attr.get(field)));
            }
        }
        return text.toString();
    }

    private static String name(AttrField field) {
        return switch (field) {
            case SAMPLE_PERIOD -> "{ sample_period, sample_freq }";
            case WAKEUP_EVENTS -> "{ wakeup_events, wakeup_watermark }";
            case CONFIG1 -> "{ bp_addr, config1 }";
            case CONFIG2 -> "{ bp_len, config2 }";
            default -> field.name().toLowerCase(Locale.ROOT);
        };
    }

    private static String value(AttrField field, long value) {
        return switch (field) {
            case TYPE -> value + (value < TYPES.size() ? " (PERF_TYPE_" + TYPES.get((int) value) + ")" : "");
            case SAMPLE_TYPE -> bits(value, SAMPLE_BITS);
            case READ_FORMAT -> bits(value, READ_BITS);
            case BRANCH_SAMPLE_TYPE -> bits(value, BRANCH_BITS);
            case CONFIG, CONFIG1, CONFIG2, CONFIG3, CONFIG4, SAMPLE_REGS_USER, SAMPLE_REGS_INTR ->
                value == 0 ? "0" : "0x" + Long.toHexString(value);
            default -> Long.toUnsignedString(value);
        };
    }

    private static String bits(long mask, List<String> names) {
        StringJoiner set = new StringJoiner("|");
        for (long rest = mask; rest != 0; rest &= rest - 1) {
            int bit = Long.numberOfTrailingZeros(rest);
            set.add(bit < names.size() ? names.get(bit) : "BIT_" + bit);
        }
        return set.toString();
    }
}
