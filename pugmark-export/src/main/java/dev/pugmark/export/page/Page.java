package dev.pugmark.export.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.TextBuffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** One HTML file with its data, scripts and style inside. Its policy forbids it any request. */
final class Page {
    private static final String IMPORT = "import ";
    private static final String EXPORT = "export ";

    private Page() {}

    static void write(Map<String, @Nullable Object> data, PackedNumbers columns, OutputStream out) {
        String page = resource("page.html");
        TextBuffer text = new TextBuffer();
        int at = fill(page, 0, "/*STYLE*/", text);
        text.put(resource("page.css"));
        at = fill(page, at, "/*DATA*/", text);
        text.flushTo(out);
        Json.write(data, out);
        at = fill(page, at, "/*COLUMNS*/", text);
        text.flushTo(out);
        columns.writeBase64(out);
        at = fill(page, at, "/*SCRIPT*/", text);
        addModule("./main.js", new HashSet<>(), text.put("const modules = {};\n"));
        text.put(page.substring(at)).flushTo(out);
    }

    /** Copies the page up to a placeholder, and returns where it goes on. */
    private static int fill(String page, int from, String placeholder, TextBuffer text) {
        int at = page.indexOf(placeholder, from);
        text.put(page.substring(from, at));
        return at + placeholder.length();
    }

    /**
     * Adds a module after those that it imports, in a scope of its own. An import is one line with names in braces, and
     * an export is a declaration; web/eslint.config.js allows no others.
     */
    private static void addModule(String name, Set<String> added, TextBuffer text) {
        if (!added.add(name)) {
            return;
        }
        StringBuilder body = new StringBuilder();
        StringJoiner exported = new StringJoiner(", ");
        for (String line : resource(name.substring(2)).split("\n", -1)) {
            if (line.startsWith(IMPORT)) {
                String from = line.substring(line.indexOf('"') + 1, line.lastIndexOf('"'));
                addModule(from, added, text);
                body.append("const ")
                        .append(line, line.indexOf('{'), line.indexOf('}') + 1)
                        .append(" = modules[\"" + from + "\"];");
            } else if (line.startsWith(EXPORT)) {
                exported.add(declaredName(line));
                body.append(line, EXPORT.length(), line.length());
            } else {
                body.append(line);
            }
            body.append('\n');
        }
        text.put("modules[\"" + name + "\"] = await (async () => {\n" + body + "return { " + exported + " };\n})();\n");
    }

    /** The third word, as in {@code export function name(}. */
    private static String declaredName(String line) {
        int start = line.indexOf(' ', EXPORT.length()) + 1;
        int end = start;
        while (Character.isJavaIdentifierPart(line.charAt(end))) {
            end++;
        }
        return line.substring(start, end);
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(Page.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw Failures.of("cannot read " + name + " from Pugmark's own jar", e);
        }
    }
}
