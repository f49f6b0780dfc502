package dev.pugmark.export.tools;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Gzip;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.BitSet;

/** pprof's profile.proto, compressed: samples and events for each thread and stack, with lines and inlining. */
public final class Pprof implements Export {
    // The fields of Profile.
    private static final int SAMPLE_TYPE = 1;
    private static final int SAMPLE = 2;
    private static final int MAPPING = 3;
    private static final int LOCATION = 4;
    private static final int FUNCTION = 5;
    private static final int STRING_TABLE = 6;
    private static final int DURATION_NANOS = 10;
    private static final int PERIOD_TYPE = 11;
    private static final int PERIOD = 12;
    private static final int COMMENT = 13;
    private static final int DEFAULT_SAMPLE_TYPE = 14;

    private final Selection selection;
    private final boolean isOfDurations;
    private final NamedProfile<Frame> named;
    private final Numbering<String> strings = new Numbering<>();
    private final Numbering<Image> mappings = new Numbering<>();
    /** Each is a name and a file, by their numbers. */
    private final Numbering<Long> functions = new Numbering<>();

    private final Message profile = new Message();
    /** By the label of an innermost frame, whether its location has been written. */
    private final BitSet written = new BitSet();

    public Pprof(Request request) {
        selection = request.select(request.read(Request.SAMPLES.withLines(true)), Measure.SAMPLES);
        isOfDurations = request.isOfDurations();
        named = selection.profile().named(frame -> frame);
        strings.of("");
    }

    @Override
    public Selection selection() {
        return selection;
    }

    @Override
    public void write(OutputStream stream) {
        Gzip.write(stream, out -> {
            addSamples(out);
            addDescription();
            mappings.values().forEach(this::addMapping);
            for (long key : functions.values()) {
                profile.message(
                        FUNCTION,
                        new Message()
                                .number(1, functions.of(key) + 1L)
                                .number(2, key >>> 32)
                                .number(4, key & 0xffff_ffffL));
            }
            for (String text : strings.values()) {
                profile.text(STRING_TABLE, text).flushIfLarge(out);
            }
            profile.flushTo(out);
        });
    }

    private void addDescription() {
        Event event = selection.event();
        String name = event == null ? "events" : Printable.of(event.name());
        Message events = valueType(name, selection.isTime() ? "nanoseconds" : "count");
        SampleLog log = selection.profile().log();
        profile.message(SAMPLE_TYPE, valueType("samples", "count"))
                .message(SAMPLE_TYPE, events)
                .number(DEFAULT_SAMPLE_TYPE, strings.of(selection.weight() == Measure.SAMPLES ? "samples" : name))
                .message(PERIOD_TYPE, events)
                .number(PERIOD, isOfDurations ? 1 : selection.meanPeriod())
                .number(DURATION_NANOS, lastTime(log) - log.firstTime());
        for (Finding finding : selection.profile().summary().findings()) {
            profile.number(COMMENT, strings.of(Printable.of(finding.line())));
        }
    }

    /** A wait has the time of its start. */
    private long lastTime(SampleLog log) {
        long last = log.lastTime();
        for (int row = 0; isOfDurations && row < log.size(); row++) {
            last = log.time(row) == 0 ? last : Math.max(last, log.time(row) + log.period(row));
        }
        return last;
    }

    private Message valueType(String type, String unit) {
        return new Message().number(1, strings.of(type)).number(2, strings.of(unit));
    }

    private void addSamples(OutputStream out) {
        Message[] labels = new Message[named.contexts().size()];
        Arrays.setAll(labels, context -> labelsOf(named.contexts().get(context)));
        boolean[] isInnermost = new boolean[named.names().size()];
        for (int label = 0; label < isInnermost.length; label++) {
            isInnermost[label] = !(named.names().get(label) instanceof Frame.Code at) || at.depth() == 0;
        }
        Message sample = new Message();
        Message items = new Message();
        CallTree tree = named.tree();
        for (int entry = 0; entry < named.counts().size(); entry++) {
            if (named.contextOf(entry).event() != selection.event()) {
                continue;
            }
            items.clear();
            for (int node = named.counts().node(entry); node != CallTree.ROOT; node = tree.parent(node)) {
                if (isInnermost[tree.label(node)]) {
                    items.item(locationOf(node));
                }
            }
            sample.clear().message(1, items);
            items.clear()
                    .item(named.counts().samples(entry))
                    .item(named.counts().period(entry));
            sample.message(2, items).fieldsOf(labels[named.counts().context(entry)]);
            profile.message(SAMPLE, sample).flushIfLarge(out);
        }
    }

    private Message labelsOf(Context context) {
        return new Message()
                .message(3, label("thread", Printable.of(context.comm())))
                .message(3, label("pid", Integer.toString(context.pid())))
                .message(3, label("tid", Integer.toString(context.tid())));
    }

    private Message label(String key, String value) {
        return new Message().number(1, strings.of(key)).number(2, strings.of(value));
    }

    /** A location has a line for each function that is inlined there, and last one for the real function. */
    private long locationOf(int innermost) {
        int label = named.tree().label(innermost);
        if (!written.get(label)) {
            written.set(label);
            Message location = new Message().number(1, label + 1L);
            if (named.nameOf(innermost) instanceof Frame.Code at) {
                location.number(2, mappings.of(at.location().image()) + 1L).number(3, addressOf(at.location()));
            }
            int node = innermost;
            for (;
                    named.nameOf(node) instanceof Frame.Code at && at.isInlined();
                    node = named.tree().parent(node)) {
                location.message(4, lineOf(at));
            }
            profile.message(LOCATION, location.message(4, lineOf(named.nameOf(node))));
        }
        return label + 1L;
    }

    /** A kernel's address would tell where it was loaded. */
    private static long addressOf(Location location) {
        return location.image().kind() == Image.Kind.KERNEL ? location.offsetInSymbol() : location.offset();
    }

    private Message lineOf(Frame frame) {
        SourcePosition source = frame instanceof Frame.Code at ? at.source() : null;
        String file = source == null ? "" : Printable.of(requireNonNull(source.file()));
        long key = (long) strings.of(FunctionLabel.of(frame).name()) << 32 | strings.of(file);
        return new Message().number(1, functions.of(key) + 1L).number(2, source == null ? 0 : source.line());
    }

    /** Each binary is mapped whole at 0, so an address is an offset in it. The flags keep pprof from naming it anew. */
    private void addMapping(Image image) {
        BuildId id = image.buildId();
        profile.message(
                MAPPING,
                new Message()
                        .number(1, mappings.of(image) + 1L)
                        .number(3, -1)
                        .number(5, strings.of(Printable.of(image.path())))
                        .number(6, strings.of(id == null ? "" : id.hex()))
                        .number(7, 1)
                        .number(8, 1)
                        .number(9, 1)
                        .number(10, 1));
    }
}
