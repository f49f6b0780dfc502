package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FileNames;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.bytes.MappedPaths;
import java.lang.reflect.Field;
import java.nio.file.InvalidPathException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Picks the command, parses its flags, and turns every failure into one message and an exit status. */
public final class Main {
    private static final int FAILED = 1;
    static final int BAD_USAGE = 2;

    private Main() {}

    public static void main(String[] args) {
        runAndExit(List.of(args), () -> {});
    }

    /** {@code maskFiles} makes the files that this process creates from then on private. */
    public static void runAndExit(List<String> args, Runnable maskFiles) {
        startPreparing();
        // Nothing is buffered and there are no hooks; exit would spend 10 ms looking for a logger.
        Runtime.getRuntime().halt(run(args, Console.system(maskFiles)));
    }

    static void startPreparing() {
        Thread.ofPlatform().daemon().start(Main::prepareReflection);
    }

    /**
     * The JVM writes a class for each kind of annotation and of field that picocli touches, and the AOT cache cannot
     * hold those. On a second core they are ready by the time that picocli asks.
     */
    private static void prepareReflection() {
        prepareReflection(new AnalysisFlags());
        prepareReflection(new SymbolFlags());
    }

    private static void prepareReflection(Object flags) {
        for (Field field : flags.getClass().getDeclaredFields()) {
            if (field.getAnnotations().length > 0 && field.trySetAccessible()) {
                try {
                    field.set(flags, field.get(flags));
                } catch (IllegalAccessException e) {
                    return; // It was only to save time.
                }
            }
        }
    }

    public static int run(List<String> args, Console console) {
        try {
            return FilesInUse.during(() -> dispatch(args, console));
        } catch (Console.ClosedPipe e) {
            return 0;
        } catch (PugmarkException e) {
            String hint = FileNames.isWorkingFolderLost() ? ": " + FileNames.LOST_FOLDER : "";
            // What the file system says of a name in that folder is beside the point.
            return fail(
                    console,
                    hint.isEmpty() ? e.getMessage() : e.getMessage().replaceFirst(": no such file.*", "") + hint,
                    e);
        } catch (InvalidPathException e) {
            return fail(
                    console,
                    "the name " + e.getInput() + " cannot be used in this locale; set LC_ALL to a UTF-8 one",
                    e);
        } catch (OutOfMemoryError e) {
            return fail(console, "out of memory; allow more, as in PUGMARK_JAVA_OPTS=-Xmx8g", e);
        } catch (InternalError e) {
            return fail(console, MappedPaths.explainFault(), e);
        } catch (LinkageError e) {
            return fail(
                    console,
                    "a library cannot be loaded on " + System.getProperty("os.name") + " "
                            + System.getProperty("os.arch") + ": " + (e.getCause() == null ? e : e.getCause())
                            + ". If /tmp forbids running code, name another folder, as in"
                            + " PUGMARK_JAVA_OPTS=-Djava.io.tmpdir=FOLDER",
                    e);
        } catch (RuntimeException | StackOverflowError e) {
            return fail(console, "internal error: " + e + ". This is a bug; PUGMARK_DEBUG=1 shows where", e);
        }
    }

    private static int dispatch(List<String> args, Console console) {
        if (args.isEmpty()
                || (args.size() == 1 && Set.of("help", "-h", "--help").contains(args.getFirst()))) {
            console.print(overview());
            return args.isEmpty() ? BAD_USAGE : 0;
        }
        if (Set.of("-v", "-V", "--version").contains(args.getFirst())) {
            return new VersionCommand().run(console);
        }
        if (args.getFirst().equals("help")) {
            List<String> asked = new ArrayList<>(args.subList(1, args.size()));
            asked.add("--help");
            return dispatch(asked, console);
        }
        for (Commands.Entry entry : Commands.ALL) {
            List<String> words = List.of(entry.name().split(" "));
            if (args.size() >= words.size() && args.subList(0, words.size()).equals(words)) {
                return execute(entry, args.subList(words.size(), args.size()), console);
            }
        }
        List<String> longer = Commands.ALL.stream()
                .map(Commands.Entry::name)
                .filter(name -> name.startsWith(args.getFirst() + " "))
                .toList();
        console.remark(
                !longer.isEmpty()
                        ? "say " + String.join(" or ", longer)
                        : "there is no command " + args.getFirst() + "; " + PerfCommands.insteadOf(args.getFirst()));
        return BAD_USAGE;
    }

    private static int execute(Commands.Entry entry, List<String> args, Console console) {
        if (entry.needsLinux() && !Commands.isLinux()) {
            console.remark(
                    entry.name() + " measures through the Linux kernel, and this is " + System.getProperty("os.name")
                            + ". Record on Linux; report, view and the other commands that read a recording work here");
            return FAILED;
        }
        CommandLine parser = entry.parser();
        try {
            parser.parseArgs(args.toArray(new String[0]));
        } catch (ParameterException e) {
            console.remark(entry.name() + ": " + explain(e) + "; see pugmark " + entry.name() + " --help");
            return BAD_USAGE;
        }
        if (parser.isUsageHelpRequested()) {
            console.print(parser.setUsageHelpWidth(100).getUsageMessage(CommandLine.Help.Ansi.OFF));
            return 0;
        }
        Action action = parser.getCommand();
        NamedFiles.check(parser.getParseResult(), action);
        console.keepInput();
        return action.run(console);
    }

    private static String explain(ParameterException failure) {
        if (failure instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String first = unmatched.getUnmatched().getFirst();
            return first.startsWith("-") ? "the option " + first + " is not supported" : "unexpected argument " + first;
        }
        return failure.getCause() instanceof PugmarkException cause
                ? cause.getMessage()
                : String.valueOf(failure.getMessage());
    }

    private static String overview() {
        StringBuilder text = new StringBuilder("Usage: pugmark COMMAND [OPTIONS]\n");
        for (Commands.Group group : Commands.GROUPS) {
            text.append('\n').append(group.job()).append(":\n");
            group.entries().forEach(entry -> text.append("  %-16s%s\n".formatted(entry.name(), entry.summary())));
        }
        return text.append("\npugmark COMMAND --help describes one. To begin: pugmark profile -- PROGRAM\n")
                .toString();
    }

    private static int fail(Console console, String message, Throwable cause) {
        console.remark(message);
        if (System.getenv("PUGMARK_DEBUG") != null) {
            cause.printStackTrace(console.err());
        }
        return cause instanceof Failures.WithStatus own ? own.status() : FAILED;
    }
}
