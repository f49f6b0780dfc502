package dev.pugmark.export.tools;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.CallTree;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.machine.image.Image;
import dev.pugmark.stack.frame.Frame;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tables that the threads of a Firefox profile share: stacks, frames, functions, binaries and strings. */
final class FirefoxTables {
    /** A category is an index into these. */
    static final List<FunctionLabel.Kind> KINDS = List.of(FunctionLabel.Kind.values());

    private static final int LIBRARY_RESOURCE = 1;

    private final NamedProfile<Frame> named;
    private final Numbering<String> strings = new Numbering<>();
    private final Numbering<Image> binaries = new Numbering<>();
    private final Numbering<String> files = new Numbering<>();
    private final Numbering<Func> functions = new Numbering<>();
    private final Map<String, Func> firstSeen = new HashMap<>();
    private final int[] functionOfFrame;

    /** The numbers are -1 for what it does not have. */
    private record Func(String name, int binary, int file) {}

    FirefoxTables(NamedProfile<Frame> named) {
        this.named = named;
        functionOfFrame = new int[named.names().size()];
        Arrays.setAll(
                functionOfFrame, index -> functions.of(functionOf(named.names().get(index))));
    }

    int string(String text) {
        return strings.of(text);
    }

    /** One for each kind of function, in their order. The grey one is the default, which every profile must have. */
    static Object categories() {
        return Json.array(KINDS.size(), index -> switch (KINDS.get(index)) {
            case NATIVE -> category("Native", "yellow");
            case KERNEL -> category("Kernel", "orange");
            case JIT -> category("JIT", "green");
            case INLINED -> category("Inlined", "lightblue");
            case UNNAMED -> category("Unnamed", "grey");
            case INCOMPLETE -> category("Incomplete stack", "red");
            case THREAD -> category("Scheduling", "blue");
        });
    }

    private static Object category(String name, String colour) {
        return Json.object("name", name, "color", colour, "subcategories", List.of("Other"));
    }

    Object libs() {
        return Json.array(binaries.size(), index -> {
            Image image = binaries.values().get(index);
            String name = Printable.of(image.shortName());
            String path = Printable.of(image.path());
            BuildId id = image.buildId();
            return Json.object(
                    "name",
                    name,
                    "path",
                    path,
                    "debugName",
                    name,
                    "debugPath",
                    path,
                    "breakpadId",
                    "",
                    "codeId",
                    id == null ? null : id.hex(),
                    "arch",
                    null);
        });
    }

    /** The strings come last, as the other tables add to them while they are written. */
    Object shared() {
        CallTree tree = named.tree();
        return Json.object(
                "stackTable",
                table(
                        tree.size() - 1,
                        Json.object(
                                "frame", column(index -> tree.label(index + 1)),
                                "prefix", column(index -> orNull(tree.parent(index + 1) - 1)))),
                "frameTable",
                frameTable(),
                "funcTable",
                funcTable(),
                "resourceTable",
                table(
                        binaries.size(),
                        Json.object(
                                "type", column(_ -> LIBRARY_RESOURCE),
                                "lib", column(index -> index),
                                "name",
                                        column(index -> string(Printable.of(
                                                binaries.values().get(index).shortName()))),
                                "host", column(_ -> null))),
                "nativeSymbols",
                Json.object(
                        "libIndex",
                        List.of(),
                        "address",
                        List.of(),
                        "name",
                        List.of(),
                        "functionSize",
                        List.of(),
                        "length",
                        0),
                "sources",
                table(
                        files.size(),
                        Json.object(
                                "uuid", column(_ -> null),
                                "filename",
                                        column(index -> string(files.values().get(index))))),
                "stringArray",
                strings.values());
    }

    private Object frameTable() {
        List<Frame> frames = named.names();
        int[] inlineDepths = new int[frames.size()];
        for (int node = 1; node < named.tree().size(); node++) {
            if (named.nameOf(node) instanceof Frame.Code at && at.isInlined()) {
                inlineDepths[named.tree().label(node)] = at.location().inlined().size() - at.depth();
            }
        }
        return table(
                frames.size(),
                Json.object(
                        "address", column(index -> addressOf(frames.get(index))),
                        "inlineDepth", column(index -> inlineDepths[index]),
                        "category", column(index -> KINDS.indexOf(categoryOf(frames.get(index)))),
                        "subcategory", column(_ -> 0),
                        "func", column(index -> functionOfFrame[index]),
                        "nativeSymbol", column(_ -> null),
                        "innerWindowID", column(_ -> 0),
                        "line", column(index -> lineOf(frames.get(index))),
                        "column", column(_ -> null)));
    }

    private Object funcTable() {
        List<Func> all = functions.values();
        return table(
                all.size(),
                Json.object(
                        "name", column(index -> string(all.get(index).name)),
                        "isJS", column(_ -> false),
                        "relevantForJS", column(_ -> false),
                        "resource", column(index -> all.get(index).binary),
                        "source", column(index -> orNull(all.get(index).file)),
                        "lineNumber", column(_ -> null),
                        "columnNumber", column(_ -> null)));
    }

    /** The profiler tells functions apart by their files too, so a function keeps the first file that it is seen in. */
    private Func functionOf(Frame frame) {
        String name = FunctionLabel.of(frame).name();
        if (!(frame instanceof Frame.Code at)) {
            return new Func(name, -1, -1);
        }
        int binary = binaries.of(at.location().image());
        return firstSeen.computeIfAbsent(binary + " " + name, _ -> new Func(name, binary, fileOf(at)));
    }

    private int fileOf(Frame.Code frame) {
        SourcePosition source = frame.source();
        return source == null ? -1 : files.of(Printable.of(requireNonNull(source.file())));
    }

    private static FunctionLabel.Kind categoryOf(Frame frame) {
        // The profiler has its own mark for inlined frames.
        return frame instanceof Frame.Code at
                ? FunctionLabel.kindOf(at.location().image())
                : FunctionLabel.Kind.INCOMPLETE;
    }

    /** The profiler keeps addresses in 32 bits. */
    private static long addressOf(Frame frame) {
        long address = frame instanceof Frame.Code at ? at.location().address() : -1;
        return address == (int) address && address >= 0 ? address : -1;
    }

    private static @Nullable Integer lineOf(Frame frame) {
        SourcePosition source = frame instanceof Frame.Code at ? at.source() : null;
        return source == null || source.line() == 0 ? null : source.line();
    }

    private static @Nullable Integer orNull(int index) {
        return index < 0 ? null : index;
    }

    static Json.Items column(Json.Items items) {
        return items;
    }

    /** The values of {@code columns} are {@link #column}s. */
    static Map<String, @Nullable Object> table(int length, Map<String, @Nullable Object> columns) {
        columns.replaceAll((_, items) -> Json.array(length, (Json.Items) requireNonNull(items)));
        columns.put("length", length);
        return columns;
    }
}
