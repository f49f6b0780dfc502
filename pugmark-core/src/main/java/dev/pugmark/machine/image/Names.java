package dev.pugmark.machine.image;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Execution;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.binary.symbols.SymbolTable;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is known of one image's code. Offsets are those of {@link Location}. Implementations are thread-safe. */
public interface Names {
    /** The address that the symbols use for an offset; -1 if there is none. */
    default long addressOf(long offset) {
        return offset;
    }

    @Nullable
    Symbol symbolAt(long address);

    /** Why some addresses have no name, where was looked, and what to do. */
    Finding whyUnnamed();

    /** The image and the count are added once the samples are known. */
    static Finding because(String why) {
        return FindingKind.UNNAMED.about("", why);
    }

    /** The functions inlined at an address, innermost first, still mangled. */
    default List<String> inlinedAt(long address) {
        return List.of();
    }

    /** The source positions at an address: one for each inlined function, then the real one. */
    default List<SourcePosition> sourceAt(long address) {
        return List.of();
    }

    /** Null unless the code is a managed runtime's, and the recorder read that. */
    default @Nullable Execution executionAt(long address) {
        return null;
    }

    /** False where the runtime may have changed between the sample and the reading of it. */
    default boolean isConfirmedAt(long address) {
        return true;
    }

    /** The file with the code, if it was found. */
    default @Nullable Binary code() {
        return null;
    }

    /** Code that is in no binary, from an offset to the end of its function; empty if no copy was kept. */
    default Bytes generatedCodeAt(long offset) {
        return Bytes.EMPTY;
    }

    /** Code with nothing said of it, such as a dump of memory. */
    record OfDump(MappedFile file, long bias) implements Names {
        @Override
        public long addressOf(long offset) {
            return offset + bias;
        }

        @Override
        public @Nullable Symbol symbolAt(long address) {
            return null;
        }

        @Override
        public Finding whyUnnamed() {
            return Names.because("it is not an ELF file");
        }

        @Override
        public Bytes generatedCodeAt(long offset) {
            return file.slice(offset, Math.min(file.size() - offset, 1 << 30), ByteOrder.LITTLE_ENDIAN);
        }
    }

    /** Only symbols, with addresses that lie {@code bias} after the offsets. */
    record OfTable(SymbolTable table, long bias, Finding whyUnnamed) implements Names {
        public OfTable(SymbolTable table, long bias, String whyUnnamed) {
            this(table, bias, Names.because(whyUnnamed));
        }

        static Names none(String why) {
            return none(Names.because(why));
        }

        static Names none(Finding why) {
            return new OfTable(SymbolTable.EMPTY, 0, why);
        }

        @Override
        public long addressOf(long offset) {
            return offset + bias;
        }

        @Override
        public @Nullable Symbol symbolAt(long address) {
            return table.at(address);
        }
    }
}
