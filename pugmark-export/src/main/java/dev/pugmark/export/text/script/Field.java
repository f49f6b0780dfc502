package dev.pugmark.export.text.script;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.records.SampleType;
import java.util.Locale;
import java.util.StringJoiner;

/** What {@code script -F} can print, with the {@link SampleType} bits of which a sample needs one; 0 if it needs none. */
public enum Field {
    COMM(0),
    PID(SampleType.TID),
    TID(SampleType.TID),
    CPU(SampleType.CPU),
    MISC(0),
    TIME(SampleType.TIME),
    PERIOD(0),
    EVENT(0),
    TRACE(SampleType.RAW),
    ADDR(SampleType.ADDR),
    DATA_SRC(SampleType.DATA_SRC),
    WEIGHT(SampleType.WEIGHT | SampleType.WEIGHT_STRUCT),
    INS_LAT(SampleType.WEIGHT_STRUCT),
    RETIRE_LAT(SampleType.WEIGHT_STRUCT),
    IP(SampleType.IP),
    SYM(0),
    SYMOFF(0),
    DSO(0),
    DSOFF(0),
    SRCLINE(0),
    UNWIND(0),
    IREGS(SampleType.REGS_INTR),
    UREGS(SampleType.REGS_USER),
    BRSTACK(SampleType.BRANCH_STACK),
    BRSTACKSYM(SampleType.BRANCH_STACK),
    PHYS_ADDR(SampleType.PHYS_ADDR),
    DATA_PAGE_SIZE(SampleType.DATA_PAGE_SIZE),
    CODE_PAGE_SIZE(SampleType.CODE_PAGE_SIZE),
    FLAGS(0),
    CALLINDENT(0),
    INSNLEN(0),
    INSN(0),
    DISASM(0),
    IPC(0);

    private final long needs;

    Field(long needs) {
        this.needs = needs;
    }

    boolean isIn(long sampleType) {
        return needs == 0 || (sampleType & needs) != 0;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    static Field named(String word) {
        StringJoiner known = new StringJoiner(", ");
        for (Field field : values()) {
            if (field.label().equals(word)) {
                return field;
            }
            known.add(field.label());
        }
        throw new PugmarkException("the field '" + word + "' is not supported; choose from " + known);
    }
}
