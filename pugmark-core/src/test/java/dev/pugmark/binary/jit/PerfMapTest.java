package dev.pugmark.binary.jit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.symbols.Symbol;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
    void tabsAndCarriageReturnsReadLikeSpacesAndLineFeeds() {
        assertThat(nameAt("1000\t10\tone two\r  2000  8   three\r", 0x1000)).isEqualTo("one two");
        assertThat(nameAt("1000\t10\tone two\r  2000  8   three\r", 0x2000)).isEqualTo("three");
    }

    @ParameterizedTest
    @CsvSource({"50, a", "150, a", "210, a | b | c", "250, c", "310, c | d", "900, d", "0, a | b | c | d"})
    void aReusedAddressIsNamedByWhenItsLinesAppeared(long time, String name) {
        ByteBuffer arrivals = ByteBuffer.allocate(72).order(ByteOrder.LITTLE_ENDIAN);
        LongStream.of(1, 0, 100, 3, 200, 220, 4, 300, 320).forEach(arrivals::putLong);
        PerfMap map = read("1000 8 a\n1000 8 b\n1000 8 c\n1000 8 d\n", arrivals.array());
        assertThat(map.at(0x1004, time).name()).isEqualTo(name);
    }

    @Test
    void withoutTimesAReusedAddressHasAllItsNames() {
        String map = "1000 40 old\n1010 10 new\n";
        assertThat(nameAt(map, 0x100f)).isEqualTo("old");
        assertThat(nameAt(map, 0x1010)).isEqualTo("old | new");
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
        Symbol symbol = read(map, new byte[0]).at(address);
        return symbol == null ? null : symbol.name();
    }

    private static PerfMap read(String text, byte[] arrivals) {
        return new PerfMap(
                MappedFile.of(Bytes.copyOf(text.getBytes(UTF_8), ByteOrder.LITTLE_ENDIAN, "map")),
                Bytes.copyOf(arrivals, ByteOrder.LITTLE_ENDIAN, "arrivals"));
    }
}
