package dev.pugmark.unwind;

import java.util.function.Consumer;
import dev.pugmark.elf.ElfFile;
import org.jspecify.annotations.Nullable;
import java.util.function.Supplier;
/** All that one binary says about unwinding. */
public final class UnwindTables {
    public UnwindTables(
            ElfFile code, Supplier<@Nullable ElfFile> debugFile, Functions functions, Consumer<String> warnings) {}
}
