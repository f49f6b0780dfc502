package dev.pugmark.export.text.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.SideRecord;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.samples.TraceSample;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One thread's text for samples: the fields of a line, in perf's order and widths. */
final class SamplePrinter implements SampleConsumer<TextBuffer> {
    /** How the samples of one event are printed. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Style(
            Set<Field> fields,
            boolean showsStack,
            byte[] eventName,
            FramePrinter frames,
            boolean hasRareFields,
            boolean namesCode,
            boolean showsTarget) {}

    private final Header header;
    private final ScriptOptions options;
    private final Disassembler disassembler;
    private final Queue<TextBuffer> spare;
    private final Map<Event, Style> styles = new HashMap<>();
    private final Map<Set<Field>, FramePrinter> framePrinters = new HashMap<>();
    private final RareFields rareFields;
    private TextBuffer out = new TextBuffer();
    private final BranchTexts branchTexts = new BranchTexts();
    private @Nullable Style lastStyle;
    private int lastEvent;
    private String comm = "";
    private byte[] commText = {};

    SamplePrinter(Header header, ScriptOptions options, Disassembler disassembler, Queue<TextBuffer> spare) {
        this.disassembler = disassembler;
        this.header = header;
        this.options = options;
        this.spare = spare;
        rareFields = new RareFields(header);
    }

    @Override
    public void accept(ResolvedSample sample) {
        Style style = lastStyle;
        if (style == null || sample.event().index() != lastEvent) {
            style = styles.computeIfAbsent(sample.event(), this::styleOf);
            lastStyle = style;
            lastEvent = sample.event().index();
        }
        TraceSample traced = sample.traced();
        if (traced != null) {
            printTraced(sample, traced, style);
            return;
        }
        Set<Field> fields = style.fields();
        if (fields.isEmpty()) {
            return;
        }
        printThread(sample.task(), sample.fields(), fields, style.showsStack());
        printMoment(sample.fields(), style);
        if (style.hasRareFields()) {
            rareFields.printBeforeCode(sample, fields, style.frames(), out);
        }
        if (style.showsStack()) {
            style.frames().printStack(sample.stack(), options.maxStack(), out.put('\n'));
        } else if (fields.contains(Field.IP)) {
            style.frames().printAlone(sample.fields().ip, sample.location(), out.put(' '));
        }
        if (style.hasRareFields()) {
            rareFields.printAfterCode(sample, fields, style.frames(), out);
        }
        out.put('\n');
    }

    @Override
    public void acceptSide(SideRecord record) {
        Style style = styles.computeIfAbsent(record.event(), this::styleOf);
        printThread(record.task(), record.ids(), style.fields(), style.showsStack());
        printPlaceAndTime(record.ids(), style.fields());
        out.name(RecordDump.lineOf(record.content())).put('\n');
    }

    private void printTraced(ResolvedSample sample, TraceSample traced, Style style) {
        if (traced.kind == TraceSample.Kind.ERROR) {
            TraceFields.printError(traced, out);
            return;
        }
        int start = out.length();
        printThread(sample.task(), sample.fields(), style.fields(), style.showsStack());
        printMoment(sample.fields(), style);
        if (traced.runBlocks.length == 0) {
            printTracedCode(sample, traced, style);
            return;
        }
        byte[] head = out.toBytes(start);
        out.truncate(start);
        for (int i = 0; i < traced.runBlocks.length; i++) {
            if (traced.runTargets[i] != FlowBatch.NOT_TAKEN) {
                printInRun(sample, traced, i, head, style);
            }
        }
    }

    private void printInRun(ResolvedSample sample, TraceSample run, int index, byte[] head, Style style) {
        if (head.length > 0) {
            out.put(head);
        }
        byte[] known = branchTexts.get(run.runBlocks[index], run.runTargets[index], run.task.user());
        if (known != null) {
            out.put(known);
            return;
        }
        int start = out.length();
        sample.moveInRun(index);
        printTracedCode(sample, run, style);
        branchTexts.put(run.runBlocks[index], run.target, run.task.user(), out.toBytes(start));
    }

    private void printTracedCode(ResolvedSample sample, TraceSample traced, Style style) {
        Set<Field> fields = style.fields();
        TraceFields.printBeforeCode(sample, traced, fields, out);
        boolean isBranch = traced.kind == TraceSample.Kind.BRANCH;
        if (!isBranch && fields.contains(Field.ADDR)) {
            out.hex(traced.target, 16);
        }
        if (style.showsStack()) {
            style.frames().printStack(sample.stack(), options.maxStack(), out.put('\n'));
        } else if (fields.contains(Field.IP)) {
            printTracedAddress(traced.ip, style.namesCode() ? sample.location() : null, style, out.put(' '));
        }
        if (isBranch && (fields.contains(Field.ADDR) || style.showsTarget())) {
            out.put(' ').put('=').put('>').put(' ');
            printTracedAddress(traced.target, style.namesCode() ? sample.targetLocation() : null, style, out);
        }
        if (traced.branchCount > 0) {
            rareFields.printAfterCode(sample, fields, style.frames(), out);
        }
        TraceFields.printAfterCode(traced, fields, disassembler, out);
        out.put('\n');
    }

    private static void printTracedAddress(long address, @Nullable Location location, Style style, TextBuffer out) {
        if (location == null) {
            out.hex(address, 16);
        } else {
            style.frames().printAlone(address, location, out);
        }
    }

    @Override
    public TextBuffer finishBatch() {
        TextBuffer finished = out;
        out = Objects.requireNonNullElseGet(spare.poll(), TextBuffer::new);
        return finished;
    }

    private void printThread(Task task, SampleReader values, Set<Field> fields, boolean showsStack) {
        if (fields.contains(Field.COMM)) {
            if (!comm.equals(task.comm())) {
                comm = task.comm();
                commText = Printable.of(comm).getBytes(UTF_8);
            }
            out.repeat(' ', showsStack ? 0 : 16 - commText.length).put(commText).put(' ');
        }
        if (fields.contains(Field.PID) && fields.contains(Field.TID)) {
            int slash = out.decimal(values.pid, 7).put('/').length();
            out.decimal(values.tid, 0).repeat(' ', slash + 7 - out.length()).put(' ');
        } else if (fields.contains(Field.PID) || fields.contains(Field.TID)) {
            out.decimal(fields.contains(Field.PID) ? values.pid : values.tid, 7).put(' ');
        }
    }

    private void printPlaceAndTime(SampleReader values, Set<Field> fields) {
        if (fields.contains(Field.CPU)) {
            (values.cpu < 0 ? out.put("[-01") : out.put('[').unsigned(values.cpu, 3, '0'))
                    .put(']')
                    .put(' ');
        }
        if (fields.contains(Field.MISC)) {
            String mode = List.of("", "K", "U", "H", "G", "g", "", "").get(values.mode());
            out.put(mode).repeat(' ', 6 - mode.length());
        }
        if (fields.contains(Field.TIME)) {
            long fraction = Long.remainderUnsigned(values.time, 1_000_000_000);
            out.unsigned(Long.divideUnsigned(values.time, 1_000_000_000), 5, ' ')
                    .put('.');
            out.unsigned(options.nanoseconds() ? fraction : fraction / 1000, options.nanoseconds() ? 9 : 6, '0')
                    .put(':')
                    .put(' ');
        }
    }

    private void printMoment(SampleReader values, Style style) {
        Set<Field> fields = style.fields();
        printPlaceAndTime(values, fields);
        if (fields.contains(Field.PERIOD)) {
            out.unsigned(values.period, 10, ' ').put(' ');
        }
        if (fields.contains(Field.EVENT)) {
            out.put(style.eventName());
        }
    }

    private Style styleOf(Event event) {
        List<Event> events = header.events().list();
        options.fields().check(events);
        Set<Field> fields = options.fields().of(event, header);
        int width = 0;
        for (Event other : events) {
            width = other.isDummy() ? width : Math.max(width, other.name().length());
        }
        boolean hasStack = event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER);
        return new Style(
                fields,
                hasStack && fields.contains(Field.IP) && !options.hideCallGraph(),
                (Numbers.padded(Printable.of(event.name()), width, ' ') + ": ").getBytes(UTF_8),
                framePrinters.computeIfAbsent(fields, _ -> new FramePrinter(fields, options.inline())),
                !Collections.disjoint(fields, RareFields.ALL),
                !Collections.disjoint(fields, EnumSet.range(Field.SYM, Field.SRCLINE)),
                fields.contains(Field.IP) && options.fields().keepsDefaults());
    }
}
