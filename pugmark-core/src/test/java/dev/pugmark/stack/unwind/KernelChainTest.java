package dev.pugmark.stack.unwind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architectures;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Going on past the stack copy, in generated code whose frames are 32 bytes each. */
class KernelChainTest {
    private static final long CODE = 0x7000_0000L;
    private static final long STACK = 0x7ffd_0000L;
    private static final long BP_SP_IP = 0b111 << 6;
    private static final int DEPTH = 20;

    private final CodeRegion generated = new CodeRegion() {
        @Override
        public @Nullable UnwindTables tables() {
            return null;
        }

        @Override
        public long linkAddress(long address) {
            return address;
        }

        @Override
        public boolean isGenerated() {
            return true;
        }
    };
    private final CodeMap code = address -> address >> 16 == CODE >> 16 ? generated : null;
    private final Unwinder unwinder = new Unwinder(Architectures.X86_64, UnwindMethod.all());
    private final UnwoundStack out = new UnwoundStack();
    private final long[] chain =
            LongStream.range(0, DEPTH).map(i -> CODE + 0x100 * (i + 1)).toArray();

    @BeforeEach
    void walkACopyOfFiveFrames() {
        ByteBuffer sample = ByteBuffer.allocateDirect(24 + 5 * 32).order(ByteOrder.LITTLE_ENDIAN);
        sample.putLong(STACK + 16).putLong(STACK).putLong(chain[0]);
        for (int i = 1; i <= 5; i++) {
            sample.putLong(0).putLong(0).putLong(STACK + 16 + 32L * i).putLong(chain[i]);
        }
        Bytes bytes = Bytes.of(sample, ByteOrder.LITTLE_ENDIAN, "sample", 0);
        assertThat(unwinder.unwind(BP_SP_IP, bytes, 0, 24, 5 * 32, code, out)).isEqualTo(StackEnd.STACK_COPY_TOO_SHORT);
        assertThat(out.size()).isEqualTo(6);
    }

    @Test
    void goesOnToTheEndOfTheChain() {
        assertThat(join()).isEqualTo(StackEnd.CHAIN_TOO_SHORT);
        assertThat(RecordedSamples.addresses(out))
                .isEqualTo(LongStream.of(chain).boxed().toList());
        assertThat(out.method(5)).isEqualTo(UnwindMethod.FRAME_POINTER);
        assertThat(out.method(6)).isEqualTo(UnwindMethod.KERNEL);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 5})
    void doesNotJoinAChainThatDiffersFromTheCopy(int index) {
        chain[index] += 8;
        assertThat(join()).isEqualTo(StackEnd.STACK_COPY_TOO_SHORT);
        assertThat(out.size()).isEqualTo(6);
    }

    @Test
    void stopsAtAnEntryThatIsNotCode() {
        chain[12] = 0xdead;
        assertThat(join()).isEqualTo(StackEnd.STACK_COPY_TOO_SHORT);
        assertThat(out.size()).isEqualTo(12);
    }

    private StackEnd join() {
        return unwinder.continueWithChain(StackEnd.STACK_COPY_TOO_SHORT, chain, 0, DEPTH, false, code, out);
    }
}
