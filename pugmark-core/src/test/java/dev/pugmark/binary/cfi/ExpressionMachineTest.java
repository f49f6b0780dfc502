package dev.pugmark.binary.cfi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionMachineTest {
    private final ExpressionMachine machine = new ExpressionMachine(new ExpressionMachine.Context() {
        @Override
        public long dwarfRegister(long number) {
            return number == 16 ? 0x102b : 1000 * number;
        }

        @Override
        public long memory(long address, int size) {
            return address * size;
        }
    });

    @ParameterizedTest
    @CsvSource({
        "770880003f1a3b2a332422, 7016", // the PLT's: rsp + 8 + ((rip & 15) >= 11) * 8
        "767806, 47936", // [rbp - 8]
        "381c, 492", // the CFA is on the stack
        "35321c, 3",
        "3532161c, -3",
        "313233171c1c, 4", // rot gives 3 1 2
        "37312801003a, 7", // the branch is taken
        "37302801003a, 10",
        "09f03226, -4",
        "339402, 6"
    })
    void evaluates(String hex, long value) {
        assertThat(evaluate(hex)).isEqualTo(value);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2ffdff", "1313", "301b", "122ffcff", "0c01", "ff"})
    void refusesEndlessAndMalformedExpressions(String hex) {
        assertThatThrownBy(() -> evaluate(hex)).isInstanceOf(DamagedInputException.class);
    }

    private long evaluate(String hex) {
        return machine.evaluate(Bytes.copyOf(HexFormat.of().parseHex(hex), ByteOrder.LITTLE_ENDIAN, "test"), 500);
    }
}
