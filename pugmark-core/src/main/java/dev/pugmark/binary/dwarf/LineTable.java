package dev.pugmark.binary.dwarf;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The source positions of a unit. Rows would take many times the memory of their program, so only the machine's state
 * at every few dozen rows is kept, and a look-up runs on from there.
 */
final class LineTable {
    private static final int ROWS_PER_CHECKPOINT = 64;

    private final @Nullable LineHeader header;
    private final LongArrayList addresses = new LongArrayList();
    /** For each checkpoint, the position in the program, the file, the line and the discriminator. */
    private final IntArrayList states = new IntArrayList();

    private final RangeIndex checkpoints;

    LineTable(Unit unit) {
        Ranges ranges = new Ranges();
        header = unit.root.has(Attribute.STMT_LIST) ? new LineHeader(unit) : null;
        if (header != null) {
            LineProgram program = new LineProgram(header, header.programStart);
            while (program.next()) {
                readSequence(program, unit.file.isCode(program.address), ranges);
            }
        }
        addresses.trim();
        states.trim();
        checkpoints = new RangeIndex(ranges);
    }

    private void readSequence(LineProgram program, boolean wanted, Ranges ranges) {
        boolean more = true;
        while (more && !program.endsSequence) {
            long low = program.address;
            if (wanted) {
                addresses.add(low);
                states.add(program.position());
                states.add(program.file);
                states.add(program.line);
                states.add(program.discriminator);
            }
            for (int rows = 0; rows < ROWS_PER_CHECKPOINT && more && !program.endsSequence; rows++) {
                more = program.next();
            }
            if (wanted) {
                ranges.add(low, program.address, addresses.size() - 1);
            }
        }
    }

    /** The file and line of an address, in a frame without a function. */
    @Nullable
    SourcePosition at(long address) {
        Row row = rowAt(address);
        return row == null ? null : new SourcePosition(null, path(row.file), row.line);
    }

    record Row(int file, int line, int discriminator) {}

    @Nullable
    Row rowAt(long address) {
        int checkpoint = checkpoints.find(address);
        if (checkpoint == RangeIndex.NONE || header == null) {
            return null;
        }
        LineProgram program = new LineProgram(header, states.getInt(4 * checkpoint));
        program.address = addresses.getLong(checkpoint);
        program.file = states.getInt(4 * checkpoint + 1);
        program.line = states.getInt(4 * checkpoint + 2);
        program.discriminator = states.getInt(4 * checkpoint + 3);
        int discriminator;
        int file;
        int line;
        do {
            file = program.file;
            line = program.line;
            discriminator = program.discriminator;
        } while (program.next() && !program.endsSequence && Long.compareUnsigned(program.address, address) <= 0);
        return new Row(file, line, discriminator);
    }

    @Nullable
    String path(int file) {
        return header == null ? null : header.path(file);
    }
}
