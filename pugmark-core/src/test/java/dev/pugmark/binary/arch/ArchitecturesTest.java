package dev.pugmark.binary.arch;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteOrder;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitecturesTest {
    @ParameterizedTest
    @CsvSource({
        "amd64, 62, 8, true, true, false, x86_64-linux-gnu, 23, R15",
        "i686, 3, 4, true, false, false, i686-linux-gnu, 8, IP",
        "aarch64, 183, 8, true, true, false, aarch64-linux-gnu, 46, vg",
        "arm64, 183, 8, true, true, false, aarch64-linux-gnu, 40, reg40",
        "armv7l, 40, 4, true, false, false, arm-linux-gnueabihf, 15, pc",
        "s390x, 22, 8, true, true, true, s390x-linux-gnu, 31, FP15",
        "s390, 22, 4, false, false, true, s390-linux-gnu, 33, PC",
        "ppc64, 21, 8, true, true, true, powerpc64-linux-gnu, 32, nip",
        "ppc64le, 21, 8, true, true, false, powerpc64le-linux-gnu, 36, link",
        "ppc64el, 21, 8, true, true, false, powerpc64le-linux-gnu, 36, link",
        "ppc, 20, 4, false, false, true, powerpc-linux-gnu, 32, nip"
    })
    void eachNameLeadsToAllThatIsKnown(
            String name,
            int machine,
            int wordSize,
            boolean isUnwound,
            boolean isRecorded,
            boolean isBig,
            String triple,
            int bit,
            String register) {
        Architecture arch = requireNonNull(Architectures.named(name));
        assertThat(arch.elfMachine()).isEqualTo(machine);
        assertThat(arch.wordSize()).isEqualTo(wordSize);
        assertThat(arch.isUnwound()).isEqualTo(isUnwound);
        assertThat(arch.systemCalls() != null).isEqualTo(isRecorded);
        assertThat(arch.orderOf(name)).isEqualTo(isBig ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        assertThat(arch.triple(arch.orderOf(name))).isEqualTo(triple);
        assertThat(arch.perfRegisterNames().get(bit)).isEqualTo(register);
    }

    @Test
    void aProcessHasTheArchitectureOfItsWordSize() {
        assertThat(Architectures.ofProcess(Architectures.X86_64, 4)).isSameAs(Architectures.I386);
        assertThat(Architectures.ofProcess(Architectures.ARM64, 4)).isSameAs(Architectures.ARM);
        assertThat(Architectures.ofProcess(Architectures.I386, 8)).isSameAs(Architectures.X86_64);
        assertThat(Architectures.ofProcess(Architectures.S390X, 4)).isNull();
    }

    @Test
    void armRegistersAreFoundUnderTheNumbersOfEitherKernel() {
        Architecture arm = Architectures.ARM;
        assertThat(IntStream.of(13, 14, 15, 31, 30, 32).mapToObj(bit -> arm.registerName(arm.sampledRegister(bit))))
                .containsExactly("sp", "lr", "pc", "sp", "lr", "pc");
    }

    @Test
    void anUnknownNameHasNoDescription() {
        assertThat(Architectures.named("mips64")).isNull();
        assertThat(Architectures.named("")).isNull();
    }
}
