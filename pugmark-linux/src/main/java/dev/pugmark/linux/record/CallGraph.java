package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.List;

/**
 * How samples get their stacks: the value of {@code --call-graph}.
 *
 * @param size for {@code FP} the most frames, or 0 for the kernel's limit; for {@code DWARF} and {@code AUTO} the bytes of stack copied,
 *     which for {@code AUTO} is 0 until the recorder has chosen
 * @param deferred whether the user part is taken once, on the way back to user mode
 */
public record CallGraph(Mode mode, int size, boolean deferred) {
    public static final CallGraph NONE = new CallGraph(Mode.NONE, 0, false);
    public static final CallGraph FRAME_POINTERS = new CallGraph(Mode.FP, 0, false);

    private static final int USUAL_COPY = 8192;
    private static final int LARGEST_COPY = 65528;

    /** The source of the user part of a stack. */
    public enum Mode {
        NONE,
        FP,
        DWARF,
        /** As {@code DWARF}, but unwound while recording; the copies are not stored. */
        AUTO,
        LBR
    }

    public static CallGraph parse(String text) {
        List<String> words = new ArrayList<>(List.of(text.split(",", -1)));
        String mode = words.removeFirst();
        boolean deferred = mode.equals("fp") && words.remove("defer");
        if (words.size() > (mode.equals("fp") || mode.equals("dwarf") || mode.equals("auto") ? 1 : 0)) {
            throw invalid(text);
        }
        int size = words.isEmpty() ? 0 : size(words.getFirst(), text);
        return switch (mode) {
            case "fp" -> new CallGraph(Mode.FP, size, deferred);
            case "dwarf" -> new CallGraph(Mode.DWARF, size == 0 ? USUAL_COPY : (size + 7) & -8, false);
            case "auto" -> new CallGraph(Mode.AUTO, (size + 7) & -8, false);
            case "lbr" -> new CallGraph(Mode.LBR, 0, false);
            case "no", "none" -> NONE;
            default -> throw invalid(text);
        };
    }

    /**
     * The event to sample if none is named. A precise sample's address is older than the stack that the interrupt
     * copies, and the two do not unwind together.
     */
    public String usualEvent() {
        return mode == Mode.DWARF || mode == Mode.AUTO ? "cycles" : "cycles:P";
    }

    EventSpec applyTo(EventSpec event) {
        EventSpec chained = event.plus(AttrField.SAMPLE_TYPE, SampleType.CALLCHAIN);
        return switch (mode) {
            case NONE -> event;
            case FP ->
                withLinkRegister((event.attr().is(AttrField.SAMPLE_MAX_STACK)
                                ? chained
                                : chained.with(AttrField.SAMPLE_MAX_STACK, size))
                        .with(AttrField.DEFER_CALLCHAIN, deferred));
            case DWARF -> withStackCopy(chained).with(AttrField.EXCLUDE_CALLCHAIN_USER, 1);
            case AUTO -> withStackCopy(chained);
            case LBR ->
                chained.plus(AttrField.SAMPLE_TYPE, SampleType.BRANCH_STACK)
                        .with(AttrField.BRANCH_SAMPLE_TYPE, BranchFilter.USER_CALL_STACK);
        };
    }

    /** Only {@code AUTO} takes the kernel's user chain beside the copy, to go on with where the copy ends. */
    static boolean isUnwoundWhileRecording(EventAttr attr) {
        return attr.samples(SampleType.STACK_USER) && !attr.is(AttrField.EXCLUDE_CALLCHAIN_USER);
    }

    private EventSpec withStackCopy(EventSpec event) {
        return event.plus(AttrField.SAMPLE_TYPE, SampleType.REGS_USER | SampleType.STACK_USER)
                .with(AttrField.SAMPLE_REGS_USER, Platform.current().calls().userRegisters())
                .with(AttrField.SAMPLE_STACK_USER, size);
    }

    /** On arm64 a leaf's caller is in the link register and not yet in the frame chain. */
    private static EventSpec withLinkRegister(EventSpec event) {
        return Platform.current().architecture() == Architectures.ARM64
                ? event.plus(AttrField.SAMPLE_TYPE, SampleType.REGS_USER).plus(AttrField.SAMPLE_REGS_USER, 1L << 30)
                : event;
    }

    private static int size(String number, String text) {
        try {
            int size = Integer.decode(number);
            if (size > 0 && size <= LARGEST_COPY) {
                return size;
            }
        } catch (NumberFormatException e) {
            throw invalid(text);
        }
        throw invalid(text);
    }

    private static PugmarkException invalid(String text) {
        return new PugmarkException("--call-graph " + text + " is not understood; use fp[,DEPTH][,defer], lbr,"
                + " auto[,SIZE] or dwarf[,SIZE] with a size of up to " + LARGEST_COPY + " bytes");
    }
}
