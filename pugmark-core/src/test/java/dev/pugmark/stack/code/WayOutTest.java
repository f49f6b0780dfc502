package dev.pugmark.stack.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WayOutTest {
    private static final Architecture X86 = Architectures.X86_64;
    private static final Architecture ARM64 = Architectures.ARM64;

    /** push rbp; sub rsp, 0x20; call; push rax; call; pop rax; add rsp, 0x20; pop rbp; ret */
    @ParameterizedTest
    @CsvSource({"0, 8, true", "1, 16, false", "5, 48, false", "16, 56, false", "21, 16, false", "22, 8, true"})
    void eachInstructionOfAMethodFindsTheEndOfItsFrame(int at, long end, boolean keepsFramePointer) {
        Bytes code = code("55 4883ec20 e800000000 50 e800000000 58 4883c420 5d c3");
        assertThat(WayOut.toRest(X86, code, at, 48, offset -> offset == 10, _ -> false))
                .isEqualTo(new WayOut(X86.stackPointer(), end, keepsFramePointer, false));
    }

    /** sub sp, sp, #32; stp x29, x30, [sp, #16]; bl; ldp x29, x30, [sp, #16]; add sp, sp, #32; ret */
    @ParameterizedTest
    @CsvSource({"0, 0, true", "4, 32, true", "8, 32, false", "12, 32, false", "16, 32, true", "20, 0, true"})
    void onArm64TheReturnAddressMayBeInItsRegister(int at, long end, boolean inRegisters) {
        Bytes code = code("ff8300d1 fd7b01a9 00000094 fd7b41a9 ff830091 c0035fd6");
        assertThat(WayOut.toRest(ARM64, code, at, 32, offset -> offset == 12, _ -> false))
                .isEqualTo(new WayOut(ARM64.stackPointer(), end, inRegisters, inRegisters));
    }

    /** A loop of push rax; six nops; pop rax; nop; jmp back. */
    @ParameterizedTest
    @CsvSource({"0, 48", "1, 56", "4, 56", "7, 56", "8, 48", "9, 48"})
    void aLoopThatPushesAndPopsHasItsFrameSizeInBetween(int at, long end) {
        assertThat(WayOut.toRest(X86, code("50 909090909090 58 90 ebf5"), at, 48, _ -> false, _ -> false))
                .isEqualTo(new WayOut(X86.stackPointer(), end, false, false));
    }

    /** mov rbp, [rsp + 8]; leave; add rsp, 8; ret */
    @Test
    void aStubThatRestoresAllRegistersIsLeftByItsFramePointer() {
        assertThat(WayOut.toReturn(X86, code("488b6c2408 c9 4883c408 c3"), 0))
                .isEqualTo(new WayOut(X86.framePointer(), 24, false, false));
    }

    private static Bytes code(String hex) {
        return Bytes.copyOf(HexFormat.of().parseHex(hex.replace(" ", "")), ByteOrder.LITTLE_ENDIAN, "code");
    }
}
