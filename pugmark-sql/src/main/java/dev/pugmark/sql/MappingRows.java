package dev.pugmark.sql;

import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.List;

/** The table {@code mappings}: a row for each MMAP record. No binary is opened. */
final class MappingRows {
    static final Columns<Mapped> COLUMNS = new Columns<Mapped>()
            .add("time", Type.BIGINT, (row, out) -> out.setUnless(0, row.mmap.time()))
            .add("pid", Type.INTEGER, (row, out) -> out.setUnless(-1, row.mmap.pid()))
            .add("mode", Type.TEXT, (row, out) -> out.set(SampleRows.modeName(row.mmap.mode())))
            .add("start_address", Type.ADDRESS, (row, out) -> out.set(row.mmap.start()))
            .add("end_address", Type.ADDRESS, (row, out) -> out.set(row.end()))
            .add("dso_offset", Type.ADDRESS, (row, out) -> out.set(row.offset()))
            .add("protection", Type.TEXT, (row, out) -> out.set(row.protection()))
            .add("path", Type.TEXT, (row, out) -> out.set(row.image.path()))
            .addBinary(Mapped::image);

    private static final List<String> PROTECTIONS = List.of("---", "r--", "-w-", "rw-", "--x", "r-x", "-wx", "rwx");

    record Mapped(MmapRecord mmap, Image image) {
        /** A mapping that would wrap round ends at the top. */
        long end() {
            long end = mmap.start() + mmap.length();
            return Long.compareUnsigned(end, mmap.start()) < 0 ? -1 : end;
        }

        /** The kernel, and in old recordings the vDSO, have an address in this field. */
        long offset() {
            return Misc.isKernel(mmap.mode()) || mmap.path().equals("[vdso]") ? 0 : mmap.fileOffset();
        }

        String protection() {
            return PROTECTIONS.get(mmap.protection() & (MmapRecord.READ | MmapRecord.WRITE | MmapRecord.EXECUTE));
        }
    }

    private MappingRows() {}

    static Outcome read(Reading reading) {
        RowWriter<Mapped> writer = reading.writer(COLUMNS, reading.sink);
        IntSet pids = reading.options.filter().pids();
        try (OpenRecording recording = reading.open()) {
            recording
                    .pass()
                    .subscribe(new MachineListener() {
                        @Override
                        public void mapped(MmapRecord mmap) {
                            if (pids.isEmpty() || pids.contains(mmap.pid()) || Misc.isKernel(mmap.mode())) {
                                writer.add(new Mapped(mmap, recording.images().of(mmap)));
                            }
                        }
                    })
                    .follow();
            writer.flush();
            return Outcome.of(recording.data());
        }
    }
}
