package dev.pugmark.export.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.StackTree;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.io.OutputStream;
import java.util.Comparator;

/** The text that flamegraph.pl reads: a line has a thread's name, its frames from the outermost, and a count. */
public record Folded(Selection selection) implements Export {
    public static Folded of(Request request) {
        return new Folded(request.select(request.read(Breakdown.STACKS), Measure.SAMPLES));
    }

    @Override
    public void write(OutputStream stream) {
        NamedProfile<String> named = selection.profile().named(frame -> Printable.folded(frame.displayName()));
        StackTree<String> tree =
                new StackTree<>(named, Printable::folded, entry -> selection.weightOf(named, entry) != 0);
        long[] self = new long[tree.size()];
        for (int entry = 0; entry < named.counts().size(); entry++) {
            self[tree.nodeOf(entry)] += selection.weightOf(named, entry);
        }
        byte[][] names = tree.names().stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
        TextBuffer out = new TextBuffer();
        TextBuffer path = new TextBuffer();
        IntArrayList ends = new IntArrayList();
        tree.walk(Comparator.naturalOrder(), (depth, name, node) -> {
            ends.size(depth);
            path.truncate(depth == 0 ? 0 : ends.topInt());
            ends.add((depth == 0 ? path : path.put(';')).put(names[name]).length());
            if (self[node] != 0) {
                out.put(path).put(' ').unsigned(self[node], 0, ' ').put('\n').flushIfLarge(stream);
            }
        });
        out.flushTo(stream);
    }
}
