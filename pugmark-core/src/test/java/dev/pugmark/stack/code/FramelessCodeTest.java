package dev.pugmark.stack.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.arch.Rule;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FramelessCodeTest {
    @ParameterizedTest
    @CsvSource({
        "before a prologue,      55 4889e5 e800000000,   false, cfa=rsp+8 ra=[cfa-8] fp=same",
        "inside a prologue,      4889e5 e800000000,      false, cfa=rsp+16 ra=[cfa-8] fp=same",
        "a prologue with saves,  53 4883ec20 488d6c2428, false, cfa=rsp+16 ra=[cfa-8] fp=same",
        "at the return,          c21000,                 false, cfa=rsp+8 ra=[cfa-8] fp=same",
        "a loop with no frame,   48ffcf 75fb c3,         false, cfa=rsp+8 ra=[cfa-8] fp=same",
        "a branch round a call,  7405 e800000000 c3,     false, cfa=rsp+8 ra=[cfa-8] fp=same",
        "after a call,           4883c408 c3,            true,  cfa=rsp+16 ra=[cfa-8] fp=same",
        "in a frame,             4889ec 5d c3,           false, none",
        "before a call,          e800000000 55 4889e5,   false, none",
        "into the next function, cc 55 4889e5,           true,  none",
        "an endless loop,        ebfe,                   false, none"
    })
    void onlyCodeOutsideAFrameGetsARule(String place, String hex, boolean isReturn, String expected) {
        assertThat(rule(Architectures.X86_64, hex, isReturn)).as(place).isEqualTo(expected);
    }

    @Test
    void onArmTheCallerIsInTheLinkRegisterUntilTheFrameIsMade() {
        // stp x29,x30,[sp,-16]!; mov x29,sp; blr x3; ldp x29,x30,[sp],16; ret
        List<String> code = List.of("fd7bbfa9", "fd030091", "60003fd6", "fd7bc1a8", "c0035fd6");
        assertThat(IntStream.range(0, 5)
                        .mapToObj(at -> rule(Architectures.ARM64, String.join("", code.subList(at, 5)), false)))
                .containsExactly(
                        "cfa=sp ra=x30 fp=same", "cfa=sp+16 ra=x30 fp=same", "none", "none", "cfa=sp ra=x30 fp=same");
    }

    @Test
    void anyBytesGiveARuleAboveTheStackPointerOrNone() {
        Random random = new Random(5);
        byte[] bytes = new byte[64];
        for (int round = 0; round < 3000; round++) {
            random.nextBytes(bytes);
            assertThat(rule(
                            round % 2 == 0 ? Architectures.X86_64 : Architectures.ARM64,
                            HexFormat.of().formatHex(bytes),
                            false))
                    .matches("none|cfa=r?sp[+ ].*");
        }
    }

    private static String rule(Architecture arch, String hex, boolean isReturn) {
        Bytes code = Bytes.copyOf(HexFormat.of().parseHex(hex.replace(" ", "")), ByteOrder.LITTLE_ENDIAN, "code");
        Rule rule = FramelessCode.ruleAt(arch, code, isReturn);
        return rule == null ? "none" : rule.describe(arch);
    }
}
