package dev.pugmark.export.text.script;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Header;
import java.util.List;
import java.util.Objects;

/** perf's names for the bits of a register mask. */
record RegisterNames(List<String> names) {
    static RegisterNames of(Header header) {
        Architecture arch =
                Architectures.named(Objects.toString(header.features().text(Feature.ARCH), ""));
        return new RegisterNames(arch == null ? List.of() : arch.perfRegisterNames());
    }

    String name(int bit) {
        return bit < names.size() ? names.get(bit) : "reg" + bit;
    }
}
