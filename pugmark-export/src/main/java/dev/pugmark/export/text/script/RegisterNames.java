package dev.pugmark.export.text.script;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** perf's names for the bits of a register mask. */
record RegisterNames(List<String> names) {
    static RegisterNames of(@Nullable String arch) {
        String name = Objects.toString(arch, "");
        List<String> names = new ArrayList<>();
        if (name.equals("x86_64") || name.matches("i.86")) {
            names.addAll(List.of(
                    "AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS"));
            names.addAll(numbered("R", 8, 16));
        } else if (name.equals("aarch64") || name.equals("arm64")) {
            names.addAll(numbered("x", 0, 30));
            names.addAll(List.of("lr", "sp", "pc"));
            names.addAll(numbered("reg", names.size(), 46));
            names.add("vg");
        } else if (name.startsWith("arm")) {
            names.addAll(numbered("r", 0, 11));
            names.addAll(List.of("fp", "ip", "sp", "lr", "pc"));
        } else if (name.startsWith("s390")) {
            names.addAll(numbered("R", 0, 16));
            names.addAll(numbered("FP", 0, 16));
            names.addAll(List.of("MASK", "PC"));
        } else if (name.startsWith("ppc")) {
            names.addAll(numbered("r", 0, 32));
            names.addAll(List.of(
                    "nip", "msr", "orig_r3", "ctr", "link", "xer", "ccr", "softe", "trap", "dar", "dsisr", "sier",
                    "mmcra"));
        }
        return new RegisterNames(names);
    }

    String name(int bit) {
        return bit < names.size() ? names.get(bit) : "reg" + bit;
    }

    private static List<String> numbered(String prefix, int from, int to) {
        return IntStream.range(from, to).mapToObj(number -> prefix + number).toList();
    }
}
