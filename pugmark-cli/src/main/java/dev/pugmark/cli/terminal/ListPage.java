package dev.pugmark.cli.terminal;

import dev.pugmark.base.text.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Fixed lines, to read or to choose from. */
final class ListPage extends Page {
    private final List<String> lines;
    private final @Nullable IntConsumer onChoice;

    ListPage(String title, List<String> lines, @Nullable IntConsumer onChoice) {
        this.title = title;
        this.lines = lines.stream().map(Printable::of).toList();
        this.onChoice = onChoice;
    }

    /** Breaks each paragraph at spaces. */
    static ListPage ofText(String title, List<String> paragraphs, int columns) {
        List<String> lines = new ArrayList<>();
        int width = Math.max(10, columns - 2);
        for (String paragraph : paragraphs) {
            String rest = Printable.of(paragraph);
            while (rest.length() > width) {
                int space = rest.lastIndexOf(' ', width);
                lines.add(rest.substring(0, space > 0 ? space : width));
                rest = rest.substring(space > 0 ? space + 1 : width);
            }
            lines.addAll(List.of(rest, ""));
        }
        return new ListPage(title, lines, null);
    }

    @Override
    String hints() {
        return (onChoice == null ? "" : "Enter choose  ") + "/ search  q back";
    }

    @Override
    int size() {
        return lines.size();
    }

    @Override
    String text(int line) {
        return lines.get(line);
    }

    @Override
    boolean press(int key) {
        if (key != Key.ENTER || onChoice == null) {
            return false;
        }
        onChoice.accept(cursor);
        return true;
    }
}
