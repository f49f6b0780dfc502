package dev.pugmark.trace.etm;

import org.jspecify.annotations.Nullable;

/** Reads a segment for its changes of context alone, which takes no code. */
public final class Transitions {
    /** What {@link #next} stops at. */
    public enum Kind {
        /** A {@link #context} begins. The exception, if there is one, is what ended the last. */
        CONTEXT,
        /** The first instruction of the context runs, at the {@link #address}. */
        RUN,
        TIME,
        /** Tracing was off for a while. */
        PAUSE,
        LOSS,
        END
    }

    // Types of exception.
    private static final int CALL = 2;
    private static final int IRQ = 14;
    private static final int FIQ = 15;

    private final Elements elements;
    private @Nullable ArmContext context;
    /** One whose context has been told, but not the rest of it. */
    private @Nullable Element held;

    private long offset;
    private long address = -1;
    private long firstAddress = -1;
    private long timestamp;
    private boolean hasRun;
    private boolean hasException;
    private long exception;
    private long returnAddress;

    public Transitions(StreamBytes bytes, UnitConfig config) {
        elements = Elements.certain(bytes, config, 0, true);
    }

    /** With {@code onlyContexts} it stops only at CONTEXT, LOSS and END. */
    public Kind next(boolean onlyContexts) {
        while (true) {
            Element element = held != null ? held : elements.next();
            if (held == null && element.kind != Packet.ATOMS && element.context != null) {
                held = element;
                context = element.context.after(context);
                offset = element.offset;
                hasRun = false;
                return Kind.CONTEXT;
            }
            held = null;
            Kind kind = onlyContexts && (element.kind == Packet.ATOMS || element.kind == Packet.ADDRESS)
                    ? null
                    : take(element);
            if (kind != null && (!onlyContexts || kind == Kind.LOSS || kind == Kind.END)) {
                return kind;
            }
        }
    }

    private @Nullable Kind take(Element element) {
        if (element.advances()) {
            return advance(element);
        } else if (element.kind == Packet.ADDRESS) {
            address = element.value;
            return null;
        }
        return switch (element.kind) {
            case TIMESTAMP -> {
                timestamp = element.value;
                yield timestamp == 0 ? null : Kind.TIME;
            }
            case TRACE_ON, DISCARD -> Kind.PAUSE;
            case OVERFLOW, INVALID, SKIPPED -> Kind.LOSS;
            case END -> Kind.END;
            default -> null;
        };
    }

    private @Nullable Kind advance(Element element) {
        hasException = element.kind == Packet.EXCEPTION && element.hasAddress;
        exception = element.count;
        returnAddress = element.value;
        firstAddress = hasException && element.flag ? element.value : address;
        address = -1;
        boolean isFirst = !hasRun;
        hasRun = true;
        return isFirst ? Kind.RUN : null;
    }

    public @Nullable ArmContext context() {
        return context;
    }

    /** Of the packet that gave the context. */
    public long offset() {
        return offset;
    }

    public boolean hasAddress() {
        return firstAddress != -1;
    }

    /** -1 if the trace has not given it. */
    public long address() {
        return firstAddress;
    }

    public long timestamp() {
        return timestamp;
    }

    /** Whether the last thing that happened was an exception. */
    public boolean hasException() {
        return hasException;
    }

    /** Whether a system call caused that exception. */
    public boolean isCall() {
        return exception == CALL;
    }

    /** Whether it came from outside, and so no instruction has to be stepped over. */
    public boolean isInterrupt() {
        return exception == IRQ || exception == FIQ;
    }

    public long returnAddress() {
        return returnAddress;
    }
}
