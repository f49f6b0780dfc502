package dev.pugmark.analysis.report;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.SourceText;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.records.CoreEvent;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.stack.frame.Frame;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A column of a report. Its text comes from a frame, from a context, or from each sample. */
public record SortKey(
        String name,
        String title,
        @Nullable Function<Frame.Code, String> ofFrame,
        @Nullable Function<Context, String> ofContext,
        @Nullable Function<ResolvedSample, String> ofSample) {
    public static final SortKey COMM = context("comm", "Command", Context::comm);
    /** perf's "pid" is the thread. */
    public static final SortKey PID =
            context("pid", "    Pid:Command", context -> thread(context.tid()) + context.comm());

    public static final SortKey TID =
            context("tid", "    Tid:Command", context -> thread(context.tid()) + context.comm());
    public static final SortKey TGID =
            context("tgid", "   Tgid:Command", context -> thread(context.pid()) + context.comm());
    public static final SortKey CPU = context(
            "cpu",
            "CPU",
            context -> context.cpu() < 0 ? "-001" : Numbers.padded(Integer.toString(context.cpu()), 3, '0'));
    private static final SortKey CORE_KIND = new SortKey("core_kind", "Core", null, null, SortKey::coreKind);
    public static final SortKey TIME = context("time", "Time", context -> Numbers.seconds(context.time(), false));
    public static final SortKey DSO =
            frame("dso", "Shared Object", frame -> frame.location().image().shortName());
    public static final SortKey SYMBOL = frame("symbol", "Symbol", SortKey::symbol);
    public static final SortKey SRCLINE =
            frame("srcline", "Source:Line", frame -> SourceText.line(frame.location(), frame.source()));
    public static final SortKey SRCFILE = frame("srcfile", "Source File", frame -> SourceText.file(frame.source()));

    /** As {@link #SYMBOL}, but the addresses of a function that has no name are one row. */
    public static final SortKey FUNCTION =
            frame("function", "Function", frame -> frame.nameOrStart() + (frame.isInlined() ? " (inlined)" : ""));

    public static final List<SortKey> DEFAULT = List.of(COMM, DSO, SYMBOL);
    private static final List<SortKey> OF_CODE =
            List.of(COMM, PID, TID, TGID, CPU, CORE_KIND, DSO, SYMBOL, SRCLINE, SRCFILE, TIME);

    /** Reads a list such as {@code dso,sym}. As in perf, the start of a name will do, and a first + adds to the default. */
    public static List<SortKey> parse(String list) {
        return parse(list, List.of());
    }

    /** A word that is no key may be a field of one of the tracepoints. */
    public static List<SortKey> parse(String list, List<Tracepoint> tracepoints) {
        Map<String, SortKey> keys = new LinkedHashMap<>();
        for (String word : (list.startsWith("+") ? "comm,dso,symbol," + list.substring(1) : list).split("[, ]+", -1)) {
            if (!word.equals("overhead") && !word.equals("overhead_children")) {
                SortKey key = named(word, tracepoints);
                keys.put(key.name, key);
            }
        }
        return keys.isEmpty() ? DEFAULT : List.copyOf(keys.values());
    }

    private static SortKey named(String word, List<Tracepoint> tracepoints) {
        List<SortKey> all = Stream.of(OF_CODE, MemoryKeys.ALL, WaitKeys.ALL, TracepointKeys.common())
                .flatMap(List::stream)
                .toList();
        SortKey field = TracepointKeys.ofField(word, tracepoints);
        for (SortKey key : all) {
            // A field comes before the keys of memory and waits, which say nothing of a tracepoint.
            if (!word.isEmpty()
                    && key.name.startsWith(word.toLowerCase(Locale.ROOT))
                    && (field == null || OF_CODE.contains(key))) {
                return key;
            }
        }
        if (field != null) {
            return field;
        }
        throw new PugmarkException("the sort key '" + word + "' is not supported; choose from "
                + all.stream().map(SortKey::name).collect(Collectors.joining(", "))
                + (tracepoints.isEmpty()
                        ? ""
                        : "; or a field: " + String.join(", ", TracepointKeys.fieldNames(tracepoints))));
    }

    private static SortKey context(String name, String title, Function<Context, String> text) {
        return new SortKey(name, title, null, text, null);
    }

    private static SortKey frame(String name, String title, Function<Frame.Code, String> text) {
        return new SortKey(name, title, text, null, null);
    }

    private static String coreKind(ResolvedSample sample) {
        CoreEvent core = sample.event().core();
        return core == null ? "any" : core.kind();
    }

    private static String thread(int id) {
        return Numbers.padded(Integer.toString(id), 7, ' ') + ":";
    }

    static String symbol(Frame.Code frame) {
        return symbol(frame, frame.function());
    }

    static String symbol(Frame.Code frame, @Nullable String function) {
        String level = "[" + level(frame.location().image().mode()) + "] ";
        if (function == null && frame.location().functionStart() != -1) {
            return level + frame.nameOrStart();
        } else if (function == null) {
            return level + "0x"
                    + Numbers.padded(Long.toHexString(frame.location().offset()), 16, '0');
        }
        return frame.isInlined() ? level + function + " (inlined)" : level + function;
    }

    private static char level(int mode) {
        return switch (mode) {
            case Misc.KERNEL -> 'k';
            case Misc.USER -> '.';
            case Misc.GUEST_KERNEL -> 'g';
            case Misc.GUEST_USER -> 'u';
            default -> 'H';
        };
    }
}
