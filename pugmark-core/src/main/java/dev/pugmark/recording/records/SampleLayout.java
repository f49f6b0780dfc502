package dev.pugmark.recording.records;

/** What of an attr decides where a sample's fields lie, in a form that is quick to read. */
public record SampleLayout(
        long sampleType,
        long readFormat,
        long branchSampleType,
        long userRegisterMask,
        long interruptRegisterMask,
        long defaultPeriod,
        int sampleIdSize,
        int notesVersion) {

    public static SampleLayout of(EventAttr attr) {
        return new SampleLayout(
                attr.sampleType(),
                attr.get(AttrField.READ_FORMAT),
                attr.get(AttrField.BRANCH_SAMPLE_TYPE),
                attr.get(AttrField.SAMPLE_REGS_USER),
                attr.get(AttrField.SAMPLE_REGS_INTR),
                attr.get(AttrField.SAMPLE_PERIOD),
                attr.sampleIdSize(),
                SampleNotes.versionIn(attr));
    }

    public boolean has(long fields) {
        return (sampleType & fields) != 0;
    }

    public boolean reads(long fields) {
        return (readFormat & fields) != 0;
    }
}
