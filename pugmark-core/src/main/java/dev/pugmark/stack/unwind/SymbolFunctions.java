package dev.pugmark.stack.unwind;

import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.symbols.ElfSymbols;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.binary.symbols.SymbolTable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The functions that a symbol table names. A mere label does not count. */
public final class SymbolFunctions implements FunctionExtents {
    private final Supplier<SymbolTable> table;

    /** The table is asked for only when an address needs it. */
    public SymbolFunctions(Supplier<SymbolTable> table) {
        this.table = table;
    }

    /** The file's own symbols, for use without a recording. */
    public SymbolFunctions(ElfFile elf) {
        ElfSymbols symbols = ElfSymbols.of(elf, Section.SYMTAB);
        if (symbols == null) {
            symbols = ElfSymbols.of(elf, Section.DYNSYM);
        }
        SymbolTable.Builder builder = new SymbolTable.Builder();
        if (symbols != null) {
            symbols.addTo(builder, elf);
        }
        SymbolTable own = builder.build();
        table = () -> own;
    }

    @Override
    public long startOf(long linkAddress) {
        Symbol symbol = table.get().functionAt(linkAddress);
        return symbol == null ? -1 : symbol.start();
    }

    @Override
    public long endOf(long linkAddress) {
        Symbol symbol = table.get().functionAt(linkAddress);
        return symbol == null ? -1 : symbol.start() + symbol.size();
    }

    @Override
    public @Nullable String nameAt(long linkAddress) {
        Symbol symbol = table.get().functionAt(linkAddress);
        return symbol == null ? null : symbol.name();
    }
}
