package dev.pugmark.binary.dwarf;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Reads whole line tables, for those who want all the code and not one address. */
final class LineSequences {
    private LineSequences() {}

    /** Leaves out the code that the linker discarded. */
    static void read(Unit unit, Consumer<List<LineRow>> action) {
        if (!unit.root.has(Attribute.STMT_LIST)) {
            return;
        }
        LineHeader header = new LineHeader(unit);
        LineProgram program = new LineProgram(header, header.programStart);
        for (boolean more = program.next(); more; more = program.next()) {
            List<LineRow> rows = new ArrayList<>();
            while (more && !program.endsSequence) {
                long address = program.address;
                String file = header.path(program.file);
                int line = program.line;
                boolean isStatement = program.isStatement;
                more = program.next();
                if (more && Long.compareUnsigned(address, program.address) <= 0) {
                    rows.add(new LineRow(address, program.address, file, line, isStatement));
                }
            }
            if (!rows.isEmpty() && unit.file.isCode(rows.getFirst().address())) {
                action.accept(rows);
            }
        }
    }
}
