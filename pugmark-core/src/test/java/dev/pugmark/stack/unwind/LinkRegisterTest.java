package dev.pugmark.stack.unwind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.elf.ElfFile;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The caller that the link register alone gives must be the one that unwinding the whole stack copy finds. */
class LinkRegisterTest {
    @ParameterizedTest
    @ValueSource(strings = {"arm64-fp", "arm64-cfi-pac", "arm64-sframe-v3"})
    void namesTheCallerOnlyWhereItIsProved(String name) {
        RecordedSamples recording = new RecordedSamples(name);
        CodeMap code = recording.code(ElfFile::open, finding -> Assertions.fail(finding.line()));
        Unwinder unwinder = new Unwinder(recording.arch, UnwindMethod.all());
        int word = unwinder.linkRegisterIndex(recording.registerMask);
        UnwoundStack out = new UnwoundStack();
        int proved = 0;
        for (RecordedSamples.Sample sample : recording.samples) {
            recording.unwind(unwinder, sample, sample.stackSize(), code, out);
            long link = sample.bytes().i64(sample.registersAt() + 8 * word);
            long caller = unwinder.callerInLinkRegister(out.address(0), link, code);
            if (caller != 0) {
                assertThat(caller).isEqualTo(out.address(1));
                proved++;
            }
        }
        assertThat(proved).isBetween(20, recording.samples.size() - 20);
    }

    @Test
    void otherArchitecturesAreLeftAlone() {
        assertThat(new Unwinder(Architectures.X86_64, UnwindMethod.all()).linkRegisterIndex(-1))
                .isEqualTo(-1);
    }
}
