package dev.pugmark.trace.kernel;

import dev.pugmark.trace.pt.PacketEvents;
import dev.pugmark.trace.pt.PtStream;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The packets from one PSB to the next. Nothing but the decisions ties it to the others. */
final class Stretch {
    /** How far from a place that nothing explains the trace is not held against anything. */
    private static final int DOUBT = 32;

    final PtStream stream;
    final int number;

    private final Supplier<PacketEvents> reader;
    private final IntArrayList unexplained = new IntArrayList(0);
    private SoftReference<PacketEvents> cached = new SoftReference<>(null);
    private boolean wasCut;

    private Stretch(PtStream stream, int number, Supplier<PacketEvents> reader) {
        this.stream = stream;
        this.number = number;
        this.reader = reader;
    }

    static List<Stretch> of(List<PtStream> streams) {
        List<Stretch> all = new ArrayList<>();
        for (PtStream stream : streams) {
            stream.stretches().forEach(reader -> all.add(new Stretch(stream, all.size(), reader)));
        }
        return all;
    }

    PacketEvents events() {
        PacketEvents events = cached.get();
        if (events == null) {
            events = reader.get();
            cached = new SoftReference<>(events);
            wasCut = events.isCut();
        }
        return events;
    }

    /** Whether it has been read, and had too many events to keep. */
    boolean wasCut() {
        return wasCut;
    }

    void release() {
        cached.clear();
    }

    void giveUpAt(int event) {
        unexplained.add(event);
    }

    IntArrayList failures() {
        return unexplained;
    }

    void forgetFailures() {
        unexplained.clear();
    }

    /** Where to go on after a contradiction that is excused; -1 if it is not. */
    int excuse(int event) {
        for (int i = 0; i < unexplained.size(); i++) {
            if (event <= unexplained.getInt(i) && event >= unexplained.getInt(i) - DOUBT) {
                return unexplained.getInt(i);
            }
        }
        return -1;
    }
}
