package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.elf.BootImage;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.symbols.BuiltInKallsyms;
import dev.pugmark.binary.symbols.ElfSymbols;
import dev.pugmark.binary.symbols.Kallsyms;
import dev.pugmark.binary.symbols.SymbolTable;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** A kernel as it lies on disk: a vmlinux, or the one inside a vmlinuz. */
public final class Vmlinux {
    private final ElfFile elf;
    private final @Nullable Kallsyms kallsyms;
    private final Lazy<Names.OfTable> standIn = Lazy.kept(this::findStandIn);

    /** {@code kallsyms} stands in for the symbols of a stripped file. */
    public Vmlinux(ElfFile elf, @Nullable Kallsyms kallsyms) {
        this.elf = elf;
        this.kallsyms = kallsyms;
    }

    public static ElfFile open(Path path) {
        MappedFile file = MappedFile.open(path);
        if (BootImage.isOne(file)) {
            return new ElfFile(BootImage.unpack(file));
        } else if (!ElfFile.isElf(file)) {
            throw new PugmarkException(path
                    + " is neither an ELF file nor an x86 vmlinuz. Give the vmlinux from the kernel's debug package");
        }
        ElfFile elf = new ElfFile(file);
        // A debug file keeps the segments of the code that it lacks, so only missing sections tell of a cut.
        return elf.sections().isEmpty() ? elf.requireWhole() : elf;
    }

    public ElfFile elf() {
        return elf;
    }

    /** The link address of {@code _stext}, or 0. */
    public long textAddress() {
        Section text = elf.section(".text");
        return text == null ? 0 : text.address();
    }

    /** The symbols for a stripped file; its bias leads from a link address to theirs. */
    Names.OfTable standIn() {
        return standIn.get();
    }

    /** Gives every name with its link address, labels and data too. */
    public void forEachSymbol(ObjLongConsumer<String> action) {
        ElfSymbols own = ElfSymbols.of(elf, Section.SYMTAB);
        if (own != null) {
            own.forEach(action);
        } else {
            standIn()
                    .table()
                    .forEach((name, address) ->
                            action.accept(name, address - standIn().bias()));
        }
    }

    private Names.OfTable findStandIn() {
        OptionalLong text =
                kallsyms == null ? OptionalLong.empty() : kallsyms.table().addressOf("_stext");
        if (kallsyms != null && text.isPresent()) {
            return new Names.OfTable(
                    kallsyms.table(), text.getAsLong() - textAddress(), "no symbol of kallsyms covers them");
        }
        SymbolTable builtIn = BuiltInKallsyms.of(elf);
        return new Names.OfTable(
                builtIn == null ? SymbolTable.EMPTY : builtIn,
                0,
                elf.file().name() + " has no symbol for them. Give its System.map with --kallsyms FILE");
    }
}
