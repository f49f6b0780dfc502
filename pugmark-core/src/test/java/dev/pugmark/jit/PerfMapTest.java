package dev.pugmark.jit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.symbols.Symbol;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class PerfMapTest {
    @Test
    void readsTheLinesOfCommonRuntimes() {
        String map =
                "\ufeff1000 10 JS:*hot /a b.js:1\r\n0x0000000000002000 0x0000000000000020 long Hot.hot(long, int)\n3000 8 py::f";
        assertThat(nameAt(map, 0x100f)).isEqualTo("JS:*hot /a b.js:1");
        assertThat(nameAt(map, 0x1010)).isNull();
        assertThat(nameAt(map, 0x201f)).isEqualTo("long Hot.hot(long, int)");
        assertThat(nameAt(map, 0x3000)).isEqualTo("py::f");
    }

    @Test
    void theLaterLineWinsWhereTheyOverlap() {
        String map = "1000 40 old\n1010 10 new\n";
        assertThat(nameAt(map, 0x100f)).isEqualTo("old");
        assertThat(nameAt(map, 0x1010)).isEqualTo("new");
        assertThat(nameAt(map, 0x1020)).isEqualTo("old");
    }

    @Test
    void linesOfAnotherShapeAreSkipped() {
        String map =
                "\nnot a map\n1000\n1000 zz f\n7fffffffffffffff 7fffffffffffffff wraps\n1000 0 empty\n2000 4 good\n";
        assertThat(nameAt(map, 0x1000)).isNull();
        assertThat(nameAt(map, 0x2000)).isEqualTo("good");
    }

    private static @Nullable String nameAt(String map, long address) {
        Symbol symbol = PerfMap.read(Bytes.copyOf(map.getBytes(UTF_8), ByteOrder.LITTLE_ENDIAN, "map"))
                .at(address);
        return symbol == null ? null : symbol.name();
    }
}
