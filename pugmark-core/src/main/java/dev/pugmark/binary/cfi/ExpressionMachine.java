package dev.pugmark.binary.cfi;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;

/** Evaluates the DWARF expressions of call frame tables. One for each thread. */
public final class ExpressionMachine {
    private static final int MAX_STEPS = 1000;

    /** The frame that an expression speaks of. It keeps its own note of a value that it could not give. */
    public interface Context {
        long dwarfRegister(long number);

        long memory(long address, int size);

        /** The bytes of an address. */
        default int wordSize() {
            return Long.BYTES;
        }
    }

    private final Context context;
    private final long[] stack = new long[64];
    private int depth;
    private Cursor in = Bytes.EMPTY.cursor(0);

    public ExpressionMachine(Context context) {
        this.context = context;
    }

    /** Starts with the CFA on the stack. Throws {@link DamagedInputException} if the expression is malformed. */
    public long evaluate(Bytes expression, long cfa) {
        in = expression.cursor(0);
        depth = 0;
        push(cfa);
        for (int steps = 0; in.remaining() > 0; steps++) {
            if (steps == MAX_STEPS) {
                throw in.damaged("this expression does not end");
            }
            int opcode = in.u8();
            if (opcode >= 0x30 && opcode <= 0x4f) { // lit
                push(opcode - 0x30);
            } else if (opcode >= 0x50 && opcode <= 0x6f) { // reg
                push(context.dwarfRegister(opcode - 0x50));
            } else if (opcode >= 0x70 && opcode <= 0x8f) { // breg
                push(context.dwarfRegister(opcode - 0x70) + in.sleb());
            } else {
                execute(opcode);
            }
        }
        return pop();
    }

    private void execute(int opcode) {
        switch (opcode) {
            case 0x06 -> push(context.memory(pop(), context.wordSize())); // deref
            case 0x08 -> push(in.u8()); // const1u to consts
            case 0x09 -> push(in.i8());
            case 0x0a -> push(in.u16());
            case 0x0b -> push(in.i16());
            case 0x0c -> push(in.u32());
            case 0x0d -> push(in.i32());
            case 0x0e, 0x0f -> push(in.i64());
            case 0x10 -> push(in.uleb());
            case 0x11 -> push(in.sleb());
            case 0x12 -> push(peek(0)); // dup
            case 0x13 -> pop(); // drop
            case 0x14 -> push(peek(1)); // over
            case 0x15 -> push(peek(in.u8())); // pick
            case 0x16 -> sinkTop(1); // swap
            case 0x17 -> sinkTop(2); // rot
            case 0x19 -> push(Math.abs(pop()));
            case 0x1f -> push(-pop());
            case 0x20 -> push(~pop());
            case 0x23 -> push(pop() + in.uleb()); // plus_uconst
            case 0x28 -> branch(pop() != 0); // bra
            case 0x2f -> branch(true); // skip
            case 0x90 -> push(context.dwarfRegister(in.uleb())); // regx
            case 0x92 -> push(context.dwarfRegister(in.uleb()) + in.sleb()); // bregx
            case 0x94 -> push(context.memory(pop(), in.u8())); // deref_size
            case 0x96 -> {} // nop
            default -> push(binary(opcode, pop(), pop()));
        }
    }

    private long binary(int opcode, long right, long left) {
        if (right == 0 && (opcode == 0x1b || opcode == 0x1d)) {
            throw in.damaged("this expression divides by zero");
        }
        boolean shiftsAllOut = right < 0 || right > 63;
        return switch (opcode) {
            case 0x1a -> left & right;
            case 0x1b -> left / right;
            case 0x1c -> left - right;
            case 0x1d -> Long.remainderUnsigned(left, right);
            case 0x1e -> left * right;
            case 0x21 -> left | right;
            case 0x22 -> left + right;
            case 0x24 -> shiftsAllOut ? 0 : left << right;
            case 0x25 -> shiftsAllOut ? 0 : left >>> right;
            case 0x26 -> left >> (shiftsAllOut ? 63 : right);
            case 0x27 -> left ^ right;
            case 0x29 -> left == right ? 1 : 0;
            case 0x2a -> left >= right ? 1 : 0;
            case 0x2b -> left > right ? 1 : 0;
            case 0x2c -> left <= right ? 1 : 0;
            case 0x2d -> left < right ? 1 : 0;
            case 0x2e -> left != right ? 1 : 0;
            default -> throw in.damaged("operation 0x" + Integer.toHexString(opcode) + " cannot describe a frame");
        };
    }

    private void branch(boolean taken) {
        long distance = in.i16();
        if (taken) {
            in.seek(in.position() + distance);
        }
    }

    private void sinkTop(int places) {
        peek(places);
        long top = stack[depth - 1];
        int target = depth - 1 - places;
        System.arraycopy(stack, target, stack, target + 1, places);
        stack[target] = top;
    }

    private void push(long value) {
        if (depth == stack.length) {
            throw in.damaged("this expression's stack is too deep");
        }
        stack[depth++] = value;
    }

    private long peek(int below) {
        if (below >= depth) {
            throw in.damaged("this expression takes from an empty stack");
        }
        return stack[depth - 1 - below];
    }

    private long pop() {
        long top = peek(0);
        depth--;
        return top;
    }
}
