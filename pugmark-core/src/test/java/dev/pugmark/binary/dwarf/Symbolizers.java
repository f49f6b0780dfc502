package dev.pugmark.binary.dwarf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The answers of other tools, in our terms. */
final class Symbolizers {
    private static final Pattern POSITION = Pattern.compile("(.*):(\\d+|\\?)( \\(discriminator \\d+\\))?");

    private Symbolizers() {}

    static List<List<SourcePosition>> llvm(Path folder, Path program, List<Long> addresses) throws IOException {
        // Given a symbol table, it would take the real function's name from there.
        Path bare = folder.resolve("without-symbols");
        Run.in(folder, Prerequisites.tool("llvm-objcopy"), "--strip-all", "--keep-section=.debug*", "-w", program, bare)
                .succeeded();
        String tool = Prerequisites.tool("llvm-symbolizer");
        return ask(folder, addresses, tool, "--no-demangle", "--output-style=GNU", "-a", "-e", bare.toString());
    }

    static List<List<SourcePosition>> addr2line(Path folder, Path program, List<Long> addresses) throws IOException {
        return ask(folder, addresses, Prerequisites.tool("addr2line"), "-afi", "-e", program.toString());
    }

    private static List<List<SourcePosition>> ask(Path folder, List<Long> addresses, String... command)
            throws IOException {
        Path input = Files.write(
                folder.resolve("addresses"),
                addresses.stream().map(a -> "0x" + Long.toHexString(a)).toList());
        Iterator<String> lines = Run.of(new ProcessBuilder(command).redirectInput(input.toFile()))
                .lines()
                .iterator();
        List<List<SourcePosition>> answers = new ArrayList<>();
        while (lines.hasNext()) {
            String line = lines.next();
            if (line.startsWith("0x")) {
                answers.add(new ArrayList<>());
                continue;
            }
            Matcher position = POSITION.matcher(lines.next());
            assertThat(position.matches()).isTrue();
            int number = position.group(2).equals("?") ? 0 : Integer.parseInt(position.group(2));
            SourcePosition frame = new SourcePosition(known(line), known(position.group(1)), number);
            if (!frame.equals(new SourcePosition(null, null, 0))) {
                answers.getLast().add(frame);
            }
        }
        assertThat(answers).hasSameSizeAs(addresses);
        return answers;
    }

    private static @Nullable String known(String text) {
        return text.equals("??") || text.isEmpty() ? null : text;
    }
}
