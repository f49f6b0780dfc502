package dev.pugmark.binary.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SymbolTableTest {
    @Test
    void aLabelNamesTheRestOfItsFunctionButIsNoFunction() {
        SymbolTable.Builder builder = new SymbolTable.Builder();
        builder.add(0x100, 0x100, "function");
        builder.add(0x120, 0x10, "nested");
        builder.namesFrom(_ -> "label");
        builder.add(0x180, 0x20, 0, 0);
        SymbolTable table = builder.build();
        assertThat(LongStream.of(0x100, 0x125, 0x130, 0x185, 0x1a0)
                        .mapToObj(address -> table.at(address).name()))
                .containsExactly("function", "nested", "function", "label", "function");
        assertThat(table.sizedAt(0x185).name()).isEqualTo("function");
        assertThat(table.at(0xff)).isNull();
        assertThat(table.at(0x200)).isNull();
    }

    @Test
    void findsWhatALinearSearchFindsInAnyOrder() {
        Random random = new Random(1);
        List<Symbol> symbols = new ArrayList<>();
        for (long at = 0; symbols.size() < 2000; at += symbols.getLast().size() + random.nextInt(8)) {
            symbols.add(new Symbol(at, 1 + random.nextInt(40), true, "f" + at));
        }
        Collections.shuffle(symbols, random);
        SymbolTable.Builder builder = new SymbolTable.Builder();
        symbols.forEach(symbol -> builder.add(symbol.start(), symbol.size(), symbol.name()));
        SymbolTable table = builder.build();
        random.longs(3000, 0, 50_000)
                .forEach(address -> assertThat(
                                Optional.ofNullable(table.at(address)).map(Symbol::name))
                        .isEqualTo(symbols.stream()
                                .filter(symbol -> address >= symbol.start() && address < symbol.start() + symbol.size())
                                .findAny()
                                .map(Symbol::name)));
    }
}
