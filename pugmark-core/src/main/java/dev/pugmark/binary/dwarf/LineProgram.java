package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;

/** The state machine that turns a line program into rows (DWARF 5, section 6.2). */
final class LineProgram {
    private static final int EXTENDED = 0;
    private static final int COPY = 1;
    private static final int ADVANCE_PC = 2;
    private static final int ADVANCE_LINE = 3;
    private static final int SET_FILE = 4;
    private static final int NEGATE_STMT = 6;
    private static final int CONST_ADD_PC = 8;
    private static final int FIXED_ADVANCE_PC = 9;
    private static final int END_SEQUENCE = 1;
    private static final int SET_ADDRESS = 2;
    private static final int SET_DISCRIMINATOR = 4;

    long address;
    int file = 1;
    int line = 1;
    /** Tells apart the blocks of one line. It holds for one row. */
    int discriminator;
    /** The row is the first address after a sequence, and has no position. */
    boolean endsSequence;

    /** Right only in a program that is run from its start. */
    boolean isStatement;

    private final LineHeader header;
    private final Cursor in;

    LineProgram(LineHeader header, int position) {
        this.header = header;
        isStatement = header.startsAsStatement;
        this.in = header.bytes.cursor(position);
    }

    int position() {
        return in.position();
    }

    /** Runs up to the next row; false if there is none. */
    boolean next() {
        discriminator = 0;
        if (endsSequence) {
            address = 0;
            file = 1;
            line = 1;
            isStatement = header.startsAsStatement;
            endsSequence = false;
        }
        while (in.remaining() > 0) {
            int opcode = in.u8();
            int special = opcode - header.opcodeBase;
            if (special >= 0) {
                advance(special / header.lineRange);
                line += header.lineBase + special % header.lineRange;
                return true;
            }
            switch (opcode) {
                case EXTENDED -> runExtended();
                case ADVANCE_PC -> advance(in.uleb());
                case ADVANCE_LINE -> line += (int) in.sleb();
                case SET_FILE -> file = (int) in.uleb();
                case NEGATE_STMT -> isStatement = !isStatement;
                case CONST_ADD_PC -> advance((255 - header.opcodeBase) / header.lineRange);
                case FIXED_ADVANCE_PC -> address += in.u16();
                default -> {
                    for (int left = header.operandCounts[opcode - 1] & 0xff; left > 0; left--) {
                        in.uleb();
                    }
                }
            }
            if (opcode == COPY || endsSequence) {
                return true;
            }
        }
        return false;
    }

    private void advance(long instructions) {
        address += instructions * header.instructionLength;
    }

    private void runExtended() {
        int length = in.checkedCount(in.uleb(), 1);
        int end = in.position() + length;
        int opcode = length == 0 ? 0 : in.u8();
        if (opcode == SET_ADDRESS) {
            address = in.unsigned(length - 1);
        } else if (opcode == SET_DISCRIMINATOR && length > 1) {
            discriminator = (int) in.uleb();
        }
        endsSequence = opcode == END_SEQUENCE;
        in.seek(end);
    }
}
