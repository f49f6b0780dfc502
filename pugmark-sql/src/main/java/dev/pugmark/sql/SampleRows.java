package dev.pugmark.sql;

import dev.pugmark.analysis.report.DataPlace;
import dev.pugmark.base.text.Json;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.Timing;
import dev.pugmark.pass.TracepointData;
import dev.pugmark.recording.records.DataSource;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.unwind.StackEnd;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The table {@code samples}. An instance is one thread's cursor; a sample is named or unwound only if a column asks. */
final class SampleRows implements Reading.Worker {
    private static final long WEIGHTS = SampleType.WEIGHT | SampleType.WEIGHT_STRUCT;
    private static final int DATA_SOURCES_KEPT = 4096;

    static final Columns<SampleRows> COLUMNS = new Columns<SampleRows>()
            .add("time", Type.BIGINT, (row, out) -> out.setIf(row.has(SampleType.TIME), row.fields.time))
            .add("pid", Type.INTEGER, (row, out) -> out.setUnless(-1, row.fields.pid))
            .add("tid", Type.INTEGER, (row, out) -> out.setUnless(-1, row.fields.tid))
            .add("comm", Type.TEXT, (row, out) -> out.set(row.sample.task().comm()))
            .add("cpu", Type.INTEGER, (row, out) -> out.setUnless(-1, row.fields.cpu))
            .add("event", Type.TEXT, (row, out) -> out.set(row.sample.event().name()))
            .add("period", Type.BIGINT, (row, out) -> out.set(row.fields.period))
            .add("mode", Type.TEXT, (row, out) -> out.set(modeName(row.fields.mode())))
            .add("ip", Type.ADDRESS, (row, out) -> out.setIf(row.has(SampleType.IP), row.fields.ip))
            .add("symbol", Type.TEXT, (row, out) -> out.set(functionAt(row.sample.location())))
            .addBinary(row -> row.sample.location().image())
            .add("dso_offset", Type.ADDRESS, (row, out) -> out.set(ContentIds.offsetOf(row.sample.location())))
            .add("frame_id", Type.BIGINT, (row, out) -> out.set(row.ids.ofFrame(row.sample.location())))
            .add("stack_id", Type.BIGINT, (row, out) -> out.set(row.ids.ofStack(row.sample.stack())))
            .add("stack_end", Type.TEXT, (row, out) -> out.set(row.stackEnd()))
            .add("branch_target", Type.ADDRESS, (row, out) -> out.setUnless(0, row.address(true)))
            .add("data_address", Type.ADDRESS, (row, out) -> out.setUnless(0, row.address(false)))
            .add("physical_address", Type.ADDRESS, (row, out) -> out.setUnless(0, row.physicalAddress()))
            .add("weight", Type.BIGINT, (row, out) -> out.setIf(row.has(WEIGHTS), row.fields.weight))
            .add("data_op", Type.TEXT, (row, out) -> out.set(row.access().operation()))
            .add("data_level", Type.TEXT, (row, out) -> out.set(row.access().level()))
            .add("data_source", Type.TEXT, (row, out) -> out.set(row.access().all()))
            .add("fields", Type.TEXT, (row, out) -> out.set(row.tracepointFields()))
            .add("data_symbol", Type.TEXT, (row, out) -> {
                DataPlace.Variable variable = row.variable();
                out.set(variable == null ? null : variable.symbol().name());
            })
            .add("data_symbol_offset", Type.BIGINT, (row, out) -> {
                DataPlace.Variable variable = row.variable();
                out.setUnless(-1, variable == null ? -1 : variable.offset());
            });

    private record Access(
            @Nullable String operation,
            @Nullable String level,
            @Nullable String all) {
        static final Access UNKNOWN = new Access(null, null, null);
    }

    private final RowWriter<SampleRows> writer;
    private final ContentIds ids = new ContentIds();
    private final Long2ObjectOpenHashMap<Access> accesses = new Long2ObjectOpenHashMap<>();
    private ResolvedSample sample;
    private SampleReader fields;

    @SuppressWarnings("NullAway.Init") // No column is computed before accept.
    SampleRows(Reading reading, Consumer<Rows> batches) {
        writer = reading.writer(COLUMNS, batches);
    }

    static Outcome read(Reading reading) {
        return reading.samples(
                Timing.RECORDED, false, (Consumer<Rows> batches) -> new SampleRows(reading, batches), reading.sink);
    }

    static @Nullable String functionAt(Location location) {
        Symbol symbol = location.symbol();
        return symbol == null ? null : symbol.name();
    }

    static @Nullable String modeName(int mode) {
        return switch (mode) {
            case Misc.USER -> "user";
            case Misc.KERNEL -> "kernel";
            case Misc.HYPERVISOR -> "hypervisor";
            case Misc.GUEST_USER -> "guest user";
            case Misc.GUEST_KERNEL -> "guest kernel";
            default -> null;
        };
    }

    @Override
    public void accept(ResolvedSample next) {
        sample = next;
        fields = next.fields();
        writer.add(this);
    }

    @Override
    public void finishBatch() {
        writer.flush();
    }

    private boolean has(long field) {
        return sample.layout().has(field);
    }

    private @Nullable String stackEnd() {
        StackEnd end = sample.stack().end();
        return end == null ? null : end.label();
    }

    /** One field holds both the data address of a recorded sample and the target of a traced branch. */
    private long address(boolean ofTrace) {
        return has(SampleType.ADDR) && ofTrace == (sample.traced() != null) ? fields.address : 0;
    }

    private DataPlace.@Nullable Variable variable() {
        return address(false) == 0 ? null : DataPlace.variableAt(sample, fields.address);
    }

    private long physicalAddress() {
        return has(SampleType.PHYS_ADDR) ? fields.physicalAddress : 0;
    }

    private Access access() {
        if (!has(SampleType.DATA_SRC)) {
            return Access.UNKNOWN;
        }
        long source = fields.dataSource;
        Access access = accesses.get(source);
        if (access == null) {
            if (accesses.size() == DATA_SOURCES_KEPT) {
                accesses.clear();
            }
            access = new Access(
                    known(DataSource.operation(source)),
                    known(DataSource.levelOf(source)),
                    DataSource.describe(source));
            accesses.put(source, access);
        }
        return access;
    }

    private static @Nullable String known(String description) {
        return description.equals("N/A") ? null : description;
    }

    private @Nullable String tracepointFields() {
        Map<String, Object> values = TracepointData.fieldsOf(sample);
        return values == null ? null : Json.of(values);
    }
}
