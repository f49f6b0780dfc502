package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.jspecify.annotations.Nullable;

/** The header of a unit's line program: how to run it, and the files that it names. */
final class LineHeader {
    private static final int CONTENT_PATH = 1;
    private static final int CONTENT_DIRECTORY_INDEX = 2;

    final int instructionLength;
    final boolean startsAsStatement;
    final int lineBase;
    final int lineRange;
    final int opcodeBase;
    final byte[] operandCounts;
    final int programStart;
    /** {@code .debug_line} up to the end of the program. */
    final Bytes bytes;

    private final Unit unit;
    private final Encoding encoding;
    private final Names folders;
    private final Names files;
    /** Filled without a lock: every thread finds the same. */
    private final @Nullable String[] paths;

    /** Where each item of a table starts, and its fields as pairs of content and form (DWARF 5). */
    private record Names(IntArrayList positions, IntArrayList fields) {}

    private record Name(String path, long folder) {}

    LineHeader(Unit unit) {
        this.unit = unit;
        Cursor in = unit.file.line.get().cursor(unit.root.value(Attribute.STMT_LIST));
        Extent extent = Extent.read(in);
        in = extent.confine(in);
        bytes = in.bytes();
        int version = Encoding.readVersion(in);
        in.skip(version >= 5 ? 2 : 0); // sizes of an address and a segment
        encoding = new Encoding(version, extent.offsetSize(), unit.encoding.addressSize());
        programStart = in.checkedCount(in.unsigned(extent.offsetSize()), 1) + in.position();
        instructionLength = in.u8();
        in.skip(version >= 4 ? 1 : 0); // operations per instruction
        startsAsStatement = in.u8() != 0;
        lineBase = in.i8();
        lineRange = in.u8();
        opcodeBase = in.u8();
        if (lineRange == 0 || opcodeBase == 0) {
            throw in.damaged("the line range or the opcode base is 0");
        }
        operandCounts = bytes.toArray(in.position(), opcodeBase - 1);
        in.skip(opcodeBase - 1);
        folders = version >= 5 ? readDescribedTable(in) : readClassicTable(in, 0);
        files = version >= 5 ? readDescribedTable(in) : readClassicTable(in, 3);
        paths = new String[files.positions.size()];
    }

    private static Names readClassicTable(Cursor in, int numbersAfterName) {
        IntArrayList positions = new IntArrayList();
        while (in.bytes().u8(in.position()) != 0) {
            positions.add(in.position());
            in.skipString();
            for (int i = 0; i < numbersAfterName; i++) {
                in.uleb();
            }
        }
        in.skip(1);
        IntArrayList fields = IntArrayList.of(CONTENT_PATH, Form.STRING, CONTENT_DIRECTORY_INDEX, Form.UDATA);
        fields.size(numbersAfterName == 0 ? 2 : 4);
        return new Names(positions, fields);
    }

    private Names readDescribedTable(Cursor in) {
        IntArrayList fields = new IntArrayList();
        for (int left = 2 * in.u8(); left > 0; left--) {
            fields.add((int) in.uleb());
        }
        IntArrayList positions = new IntArrayList();
        for (int left = in.checkedCount(in.uleb(), 1); left > 0; left--) {
            int start = in.position();
            positions.add(start);
            for (int i = 1; i < fields.size(); i += 2) {
                Form.read(Form.direct(fields.getInt(i), in), in, encoding);
            }
            if (in.position() == start) {
                throw in.damaged("a file or folder has no name");
            }
        }
        return new Names(positions, fields);
    }

    /** A file's path joined with its folders; null if there is no file of this number. */
    @Nullable
    String path(int number) {
        int index = encoding.version() >= 5 ? number : number - 1;
        if (index < 0 || index >= paths.length) {
            return null;
        }
        String path = paths[index];
        if (path == null) {
            Name file = name(files, index);
            path = file.path.isEmpty() ? null : join(folder(file.folder), file.path);
            paths[index] = path;
        }
        return path;
    }

    /** Folder 0 is the one that the compiler ran in, which the others may be relative to. */
    private String folder(long number) {
        String stated = unit.string(unit.root, Attribute.COMP_DIR);
        String compilation = stated == null ? "" : stated;
        long index = encoding.version() >= 5 ? number : number - 1;
        if (index < 0 || index >= folders.positions.size()) {
            return compilation;
        }
        String folder = name(folders, (int) index).path;
        return number == 0 && (folder.equals(compilation) || compilation.isEmpty())
                ? folder
                : join(compilation, folder);
    }

    private Name name(Names table, int index) {
        Cursor in = bytes.cursor(table.positions.getInt(index));
        String path = null;
        long folder = 0;
        for (int i = 0; i < table.fields.size(); i += 2) {
            int form = Form.direct(table.fields.getInt(i + 1), in);
            long value = Form.read(form, in, encoding);
            if (table.fields.getInt(i) == CONTENT_PATH) {
                path = unit.string(form, value, bytes);
            } else if (table.fields.getInt(i) == CONTENT_DIRECTORY_INDEX) {
                folder = value;
            }
        }
        return new Name(path == null ? "" : path, folder);
    }

    private static String join(String folder, String name) {
        if (folder.isEmpty() || name.startsWith("/")) {
            return name;
        }
        return (folder.endsWith("/") ? folder : folder.concat("/")).concat(name);
    }
}
