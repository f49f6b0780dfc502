package dev.pugmark.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.model.Printable;
import dev.pugmark.model.TextBuffer;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.io.OutputStream;

/** The text that flamegraph.pl reads: a line has a thread's name, its frames from the outermost, and a count. */
final class Folded {
    private Folded() {}

    static void write(Selection selection, OutputStream stream) {
        StackTree<String> tree =
                new StackTree<>(selection, frame -> Printable.folded(frame.displayName()), Printable::folded);
        byte[][] names = tree.names().stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
        TextBuffer out = new TextBuffer();
        TextBuffer path = new TextBuffer();
        IntArrayList ends = new IntArrayList();
        tree.walk((depth, name, self, _) -> {
            ends.size(depth);
            path.truncate(depth == 0 ? 0 : ends.topInt());
            ends.add((depth == 0 ? path : path.put(';')).put(names[name]).length());
            if (self != 0) {
                out.put(path).put(' ').unsigned(self, 0, ' ').put('\n').flushIfLarge(stream);
            }
        });
        out.flushTo(stream);
    }
}
