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

    /** Whether its samples have the last branches, and not the calls that are open. */
    public boolean hasTakenBranches() {
        return has(SampleType.BRANCH_STACK) && (branchSampleType & SampleType.BRANCH_CALL_STACK) == 0;
    }

    /** Whether no kind of branch is filtered out, so that the code between two entries ran straight. */
    public boolean hasAllTakenBranches() {
        return hasTakenBranches()
                && ((branchSampleType & SampleType.BRANCH_ANY) != 0
                        || (branchSampleType & SampleType.BRANCH_FILTERS) == 0);
    }

    public boolean reads(long fields) {
        return (readFormat & fields) != 0;
    }
}
