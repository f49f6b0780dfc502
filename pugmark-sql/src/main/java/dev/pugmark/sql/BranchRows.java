package dev.pugmark.sql;

import dev.pugmark.analysis.branches.BranchProfile;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.records.BranchFlags;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.samples.Itrace;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The table {@code branches}: each entry of a branch stack, and the sum for each branch of a trace. One thread's cursor. */
final class BranchRows implements Reading.Worker {
    static final Columns<BranchRows> COLUMNS = columns();

    private final RowWriter<BranchRows> writer;
    /** Null for a trace's sum, which has {@link #from} and {@link #to} instead. */
    private @Nullable ResolvedSample sample;

    private @Nullable Location from;
    private @Nullable Location to;
    private long flags;
    private long count = 1;

    private BranchRows(Reading reading, Consumer<Rows> batches) {
        writer = reading.writer(COLUMNS, batches);
    }

    static Outcome read(Reading reading) {
        Itrace itrace = reading.options.itrace();
        try (OpenRecording recording = reading.open()) {
            if (itrace.branchDepth() == 0 && itrace.depth() == Trace.Depth.FLOW && recording.hasTrace()) {
                BranchProfile profile =
                        BranchProfile.ofTrace(recording, reading.options.filter(), recording.findings()::addInOrder);
                BranchRows rows = new BranchRows(reading, reading.sink);
                profile.binaries().forEach(rows::addSums);
                rows.finishBatch();
                return Outcome.of(recording.data());
            }
        }
        return reading.samples(
                Timing.RECORDED, false, (Consumer<Rows> batches) -> new BranchRows(reading, batches), reading.sink);
    }

    @Override
    public void accept(ResolvedSample next) {
        sample = next;
        for (int i = 0; i < next.fields().branchCount && next.layout().hasTakenBranches(); i++) {
            // A stack that is not full can have its unused entries recorded as zeros.
            if (next.isBranch(i) && (next.fields().branchFrom(i) | next.fields().branchTo(i)) != 0) {
                next.moveToBranch(i);
                flags = next.fields().branchFlags(i);
                writer.add(this);
            }
        }
    }

    @Override
    public void finishBatch() {
        writer.flush();
    }

    private void addSums(CountedCode code) {
        for (CountedCode.Branch branch : code.branches()) {
            addSum(code.image(), branch.from(), branch.to(), 0, branch.count());
        }
        for (CountedCode.Passed branch : code.passed()) {
            addSum(code.image(), branch.from(), branch.next(), BranchFlags.NOT_TAKEN, branch.count());
        }
    }

    /** A branch from another binary is that one's row. */
    private void addSum(Image image, long source, long target, long newFlags, long newCount) {
        if (source != CountedCode.OUTSIDE) {
            from = image.locate(source);
            to = target == CountedCode.OUTSIDE ? null : image.locate(target);
            flags = newFlags;
            count = newCount;
            writer.add(this);
        }
    }

    private static Columns<BranchRows> columns() {
        Columns<BranchRows> columns = new Columns<BranchRows>()
                .add(
                        "time",
                        Type.BIGINT,
                        ofSample((at, out) -> out.setIf(at.layout().has(SampleType.TIME), at.fields().time)))
                .add("pid", Type.INTEGER, ofSample((at, out) -> out.setUnless(-1, at.fields().pid)))
                .add("tid", Type.INTEGER, ofSample((at, out) -> out.setUnless(-1, at.fields().tid)))
                .add("comm", Type.TEXT, ofSample((at, out) -> out.set(at.task().comm())))
                .add("cpu", Type.INTEGER, ofSample((at, out) -> out.setUnless(-1, at.fields().cpu)))
                .add(
                        "event",
                        Type.TEXT,
                        ofSample((at, out) -> out.set(at.event().name())))
                .add("position", Type.INTEGER, ofSample((at, out) -> out.set(at.branch())));
        addEnd(columns, "from_", true);
        addEnd(columns, "to_", false);
        return columns.add("is_taken", Type.BOOLEAN, (row, out) -> out.set(!BranchFlags.isNotTaken(row.flags)))
                .add("is_mispredicted", Type.BOOLEAN, (row, out) -> {
                    if ((row.flags & (BranchFlags.MISPREDICTED | BranchFlags.PREDICTED)) != 0) {
                        out.set((row.flags & BranchFlags.MISPREDICTED) != 0);
                    }
                })
                .add("cycles", Type.INTEGER, (row, out) -> out.setUnless(0, BranchFlags.cycles(row.flags)))
                .add("count", Type.BIGINT, (row, out) -> out.set(row.count));
    }

    private static void addEnd(Columns<BranchRows> columns, String prefix, boolean isSource) {
        columns.add(prefix + "ip", Type.ADDRESS, ofSample((at, out) -> out.setUnless(0, addressOf(at, isSource))))
                .add(prefix + "symbol", Type.TEXT, ofEnd(isSource, (at, out) -> out.set(SampleRows.functionAt(at))))
                .add(
                        prefix + "dso",
                        Type.TEXT,
                        ofEnd(isSource, (at, out) -> out.set(at.image().shortName())))
                .add(
                        prefix + "build_id",
                        Type.TEXT,
                        ofEnd(isSource, (at, out) -> out.set(ContentIds.buildIdOf(at.image()))))
                .add(
                        prefix + "dso_offset",
                        Type.ADDRESS,
                        ofEnd(isSource, (at, out) -> out.set(ContentIds.offsetOf(at))))
                .add(prefix + "file", Type.TEXT, ofEnd(isSource, (at, out) -> {
                    SourcePosition source = at.source(0);
                    out.set(source == null ? null : source.file());
                }))
                .add(prefix + "line", Type.INTEGER, ofEnd(isSource, (at, out) -> {
                    SourcePosition source = at.source(0);
                    out.setUnless(0, source == null ? 0 : source.line());
                }));
    }

    private static long addressOf(ResolvedSample at, boolean isSource) {
        return isSource ? at.fields().branchFrom(at.branch()) : at.fields().branchTo(at.branch());
    }

    private static Columns.Cell<BranchRows> ofSample(Columns.Cell<ResolvedSample> cell) {
        return (row, out) -> {
            if (row.sample != null) {
                cell.fill(row.sample, out);
            }
        };
    }

    private static Columns.Cell<BranchRows> ofEnd(boolean isSource, Columns.Cell<Location> cell) {
        return (row, out) -> {
            ResolvedSample at = row.sample;
            Location end = at == null
                    ? isSource ? row.from : row.to
                    : addressOf(at, isSource) == 0 ? null : at.branchEnd(isSource);
            if (end != null) {
                cell.fill(end, out);
            }
        };
    }
}
