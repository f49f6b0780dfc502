package dev.pugmark.export.text.flow;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.trace.calls.SystemCall;
import dev.pugmark.trace.flow.Flow;
import java.io.OutputStream;
import java.util.function.Consumer;

/** Prints a system call under a heading, and after it each interrupt that hit it. */
public final class SystemCallListing {
    private SystemCallListing() {}

    /** {@code printer} lists one flow. */
    public static void print(String name, SystemCall call, Consumer<Flow> printer, OutputStream out) {
        long own = Flow.of(call.withoutInterrupts()).countInstructions();
        long all = Flow.of(call.steps()).countInstructions();
        heading(
                name + " call " + call.number()
                        + (call.task().tid() < 0
                                ? ""
                                : ", thread " + call.task().tid()) + ": " + Numbers.count(own, "instruction")
                        + (call.interrupts().isEmpty()
                                ? ""
                                : ", and " + Numbers.count(all - own, "instruction") + " in "
                                        + Numbers.count(call.interrupts().size(), "interrupt"))
                        + (call.hasReturned() ? "" : "; its return to user mode is not in the trace"),
                out);
        printer.accept(Flow.of(call.withoutInterrupts()));
        int number = 0;
        for (SystemCall.Interrupt interrupt : call.interrupts()) {
            Symbol symbol = interrupt.place().symbol();
            heading(
                    "interrupt " + ++number + " of " + name + " call " + call.number() + ", after its first "
                            + Numbers.count(interrupt.instructionsBefore(), "instruction")
                            + (symbol == null
                                    ? ""
                                    : ", at " + symbol.name() + "+0x"
                                            + Long.toHexString(interrupt.place().offsetInSymbol()))
                            + ": " + Numbers.count(Flow.of(interrupt.steps()).countInstructions(), "instruction"),
                    out);
            printer.accept(Flow.of(interrupt.steps()));
        }
    }

    private static void heading(String words, OutputStream out) {
        new TextBuffer().put("# ").name(words).put('\n').flushTo(out);
    }
}
