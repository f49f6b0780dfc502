package dev.pugmark.cli.live;

import static dev.pugmark.base.bytes.Failures.refuseIf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.bytes.PrivateFiles;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.ResultFile;
import dev.pugmark.linux.process.Inheritance;
import dev.pugmark.linux.stat.StatLayout;
import dev.pugmark.linux.sys.DescriptorStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where the counts of {@code stat} go, and in which layout. As in perf, it is standard error. */
final class StatOutput {
    private static final int STANDARD_ERROR = 2;

    @Option(
            names = {"-x", "--field-separator"},
            paramLabel = "TEXT",
            description = "Print fields, separated by this.")
    @Nullable
    String separator;

    @Option(
            names = {"-j", "--json-output", "--json"},
            description = "Print one JSON object a line.")
    boolean json;

    @Option(names = "--no-big-num", description = "Do not set off thousands by commas.")
    boolean plainDigits;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write the counts to a file.")
    @Nullable
    Path file;

    @Option(names = "--append", description = "Add to the file of -o.")
    boolean append;

    @Option(names = "--log-fd", paramLabel = "N", description = "Write the counts to this descriptor.")
    int descriptor = STANDARD_ERROR;

    private boolean begun;

    StatLayout layout() {
        refuseIf(json && separator != null, "-x and -j are two layouts; choose one");
        if (json || separator != null) {
            return separator != null ? StatLayout.separated(separator) : StatLayout.json();
        }
        String locale = "";
        for (String name : List.of("LC_ALL", "LC_NUMERIC", "LANG")) {
            locale = locale.isEmpty() ? Inheritance.variable(name) : locale;
        }
        return StatLayout.table(!plainDigits && locale.startsWith("en_"));
    }

    /** Makes sure that the output can be written. A file keeps its content until there are counts to replace it. */
    Consumer<String> open(Console console) {
        if (isFile()) {
            Path path = requireNonNull(file);
            refuseIf(descriptor != STANDARD_ERROR, "-o and --log-fd are two places; choose one");
            FilesInUse.checkReplaceable(path);
            Path folder = path.toAbsolutePath().getParent();
            if (Files.isDirectory(path) || !Files.isWritable(Files.exists(path) || folder == null ? path : folder)) {
                throw new PugmarkException("cannot write " + path + "; name another file with -o");
            }
            return text -> writeFile(path, text);
        }
        if (descriptor == 1 || descriptor == STANDARD_ERROR) {
            return descriptor == 1 ? console::print : text -> writeError(console, text);
        }
        writeDescriptor("");
        return this::writeDescriptor;
    }

    /** Remarks would corrupt fields or JSON on the same stream, so they are left out there. */
    Consumer<String> remarks(Console console) {
        return (json || separator != null) && !isFile() && descriptor == STANDARD_ERROR ? _ -> {} : console::remark;
    }

    private boolean isFile() {
        return file != null && !file.toString().equals("-");
    }

    private void writeFile(Path path, String text) {
        DateTimeFormatter ctime = DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss yyyy", Locale.US);
        String heading =
                begun || json ? "" : "# started on " + ctime.format(LocalDateTime.now(ZoneId.systemDefault())) + "\n\n";
        Consumer<OutputStream> content = out -> {
            Failures.attempt("cannot write " + path, () -> out.write((heading + text).getBytes(UTF_8)));
        };
        boolean replaces = !append && !begun;
        begun = true;
        // The table names the command's arguments, which can be secrets.
        if (!json && separator == null && !Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            Failures.attempt(
                    "cannot write " + path, () -> PrivateFiles.create(path).close());
        }
        if (replaces
                && path.toFile().length() > 0
                && Files.isWritable(path.toAbsolutePath().resolveSibling("."))) {
            ResultFile.write(path, content);
            return;
        }
        try (OutputStream out = new FileOutputStream(path.toFile(), !replaces)) {
            content.accept(out);
        } catch (IOException e) {
            throw Failures.of("cannot write " + path, e);
        }
    }

    private static void writeError(Console console, String text) {
        console.err().print(text);
        refuseIf(console.err().checkError(), "cannot write the counts to standard error");
    }

    private void writeDescriptor(String text) {
        try (OutputStream out = new DescriptorStream(descriptor)) {
            out.write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw Failures.of(
                    "cannot write to descriptor " + descriptor + " (open it as in " + descriptor + ">FILE)", e);
        }
    }
}
