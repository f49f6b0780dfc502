package dev.pugmark.analysis.annotate;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds functions without samples, in the binaries of those that have some. */
final class IdleFunctions {
    private IdleFunctions() {}

    static List<HotFunction> named(String name, List<HotFunction> ran) {
        Map<Image, Location> images = new LinkedHashMap<>();
        ran.forEach(function ->
                images.putIfAbsent(function.extent().image(), function.extent().first()));
        Set<FunctionCode> found = new LinkedHashSet<>();
        String word = lastIdentifierOf(name);
        images.forEach((image, known) -> {
            Binary binary = image.names().code();
            if (binary != null) {
                binary.symbols().forEach((raw, address) -> {
                    Symbol symbol = raw.contains(word) ? binary.symbols().functionAt(address) : null;
                    if (symbol != null && symbol.isCalled(name)) {
                        long offset = image.kind() == Image.Kind.KERNEL
                                ? known.offset() - known.address() + address
                                : binary.elf().offsetOf(address);
                        FunctionCode code = offset == -1 || !isCode(binary, address)
                                ? null
                                : FunctionCode.around(image.locate(offset));
                        found.addAll(code == null ? List.of() : List.of(code));
                    }
                });
            }
        });
        return found.stream().map(HotFunction::new).toList();
    }

    private static boolean isCode(Binary binary, long address) {
        return binary.elf().codeSegments().stream().anyMatch(segment -> segment.holds(address));
    }

    /** Mangling keeps it, so only the few names that have it need to be demangled. Empty if none is certain. */
    private static String lastIdentifierOf(String name) {
        Matcher plain = Pattern.compile("(?:\\w+::)*~?(\\w+)(\\(.*)?").matcher(name);
        return plain.matches() && !name.contains("operator") && !name.startsWith("std::") ? plain.group(1) : "";
    }
}
